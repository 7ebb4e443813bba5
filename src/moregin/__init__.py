"""moregin makes recommendations that are calibrated for users and fair to providers.

The Python API is in `moregin.api`. Nothing is imported here, so that jobs start quickly.
"""

__version__ = "0.1.0"
