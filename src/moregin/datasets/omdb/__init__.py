"""The continents of MovieLens films, found through OMDb, the Open Movie Database."""
