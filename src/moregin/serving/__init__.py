"""This package serves a fitted re-ranker: one list for each request, and a file for its state."""
