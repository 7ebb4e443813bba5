"""This package reads and writes files. Algorithms never import it."""
