"""moregin makes recommendations that are calibrated for users and fair to providers.

The Python API is in `moregin.api`. None of it is imported here, so that jobs start quickly.
"""

from pathlib import Path

__version__ = "0.2.0"

_PACKAGE = Path(__file__).parent
# For `include` and `module`. It lies inside the package for a wheel, and otherwise in the checkout.
SNAKEFILE = str(
    (_PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]) / "Snakefile"
)
