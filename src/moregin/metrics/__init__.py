"""This package measures final lists. Every metric is recounted from the lists themselves."""
