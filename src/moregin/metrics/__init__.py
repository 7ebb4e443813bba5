"""Metrics of final lists. Every one is recounted from the lists themselves."""
