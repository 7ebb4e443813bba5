"""The inverse of a large positive definite matrix, in the memory of its lower half.

That half is held as *strips*: blocks of rows, each up to and including its square on the diagonal.
LAPACK's threads would round differently for each number of them. Here the blocks are fixed.
"""

from concurrent.futures import Executor
from functools import partial

import numpy as np

from moregin.core.progress import with_progress
from moregin.core.types import Array


def rows_of(strip: Array) -> slice:
    """Return the rows of the matrix that a strip holds."""
    return slice(strip.shape[1] - len(strip), strip.shape[1])


def whole_columns(strips: list[Array]) -> Array:
    """Return the columns that mirror the first strip's rows, from it and all that lie below it."""
    own = rows_of(strips[0])
    return np.concatenate([strips[0][:, : own.start].T, *(strip[:, own] for strip in strips)])


def invert(strips: list[Array], pool: Executor) -> None:
    """Replace the matrix with its inverse, by Gauss-Jordan elimination."""

    def eliminate(multipliers: Array, columns: Array, strip: Array) -> None:
        rows = rows_of(strip)
        strip -= multipliers[rows] @ columns[: rows.stop].T

    for number, pivot in with_progress(enumerate(strips), len(strips), "Inverting"):
        own, columns = rows_of(pivot), whole_columns(strips[number:])
        inverse = np.linalg.inv(columns[own])
        inverse = (inverse + inverse.T) / 2
        multipliers = columns @ inverse
        others = [strip for strip in reversed(strips) if strip is not pivot]
        list(pool.map(partial(eliminate, multipliers, columns), others))
        # With these signs the matrix stays symmetric, and ends as minus the inverse.
        pivot[:, : own.start], pivot[:, own] = multipliers[: own.start].T, -inverse
        for strip in strips[number + 1 :]:
            strip[:, own] = multipliers[rows_of(strip)]
    for strip in strips:
        np.negative(strip, out=strip)
