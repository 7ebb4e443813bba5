"""All that knows of the paper that moregin reproduces.

That is Gómez, Contreras, Boratto and Salamó (2024), "MOReGIn: Multi-Objective Recommendation at the
Global and Individual Levels". docs/findings.md says how its printed cells came about.
"""
