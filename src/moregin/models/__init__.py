"""The built-in engine: the models, one to a file, and the code that they share."""
