"""A fitted re-ranker in service: one list for each request, and a file for its state."""
