"""This package makes tables, figures and a page from one long table of results, for any names."""
