"""Tables, figures and a page, made from one long table of results, for any names."""
