"""This package finds the continents of MovieLens films through OMDb, the Open Movie Database."""
