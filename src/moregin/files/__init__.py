"""Readers and writers of files. Algorithms never import them."""
