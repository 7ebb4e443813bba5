"""Continents of MovieLens films, from OMDb."""
