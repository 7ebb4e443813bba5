"""Measures of final lists, always recounted from the lists themselves."""
