"""The built-in re-rankers, one to a file, and the code that they share."""
