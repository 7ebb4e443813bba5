"""Settings that are a number, or a multiple of a scale that comes from the data, such as `2x`."""

import logging
import re

import numpy as np

from moregin.components import Between
from moregin.core.errors import KeyedError
from moregin.models.matrix import Matrix

log = logging.getLogger(__name__)

LEAST, MOST = 0.001, 10_000


def check_multiple(name: str, value: float | str, numbers: Between) -> None:
    """Refuse text that is no multiple. A number outside its bounds arrives as text too."""
    if not isinstance(value, str):
        return
    if not (re.fullmatch(r"(\d*\.)?\d+x", value) and LEAST <= float(value[:-1]) <= MOST):
        raise KeyedError(
            [name],
            f"{value} is not a number from {numbers.low} to {numbers.high}, nor a multiple of the "
            f"data's scale from {LEAST}x to {MOST}x",
        )


def as_number(name: str, value: float | str, scale: float) -> float:
    """Return a number as it is, and a multiple times the scale."""
    if not isinstance(value, str):
        return value
    number = float(value[:-1]) * scale
    log.info(f"{name} {value} is {number:.6g} on these ratings")
    return number


def noise_level(matrix: Matrix) -> float:
    """Return about the largest singular value that these entries have in random places and signs.

    A component of the matrix below this level cannot be told from chance, so a penalty should
    shrink it.
    """
    norm = np.sqrt(np.square(matrix.values, dtype=float).sum())
    return float(norm * sum(side**-0.5 for side in matrix.shape))
