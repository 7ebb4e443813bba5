"""This package turns the files that users hold into a split `Dataset`."""
