"""Reading and writing files. Algorithms never import this package."""
