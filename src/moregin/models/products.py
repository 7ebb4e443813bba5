"""The product of two sparse matrices, at a cost that follows their entries."""

import numpy as np

from moregin.core.compiled import Kernel
from moregin.core.types import Array
from moregin.models.matrix import Matrix
from moregin.models.selection import Scorer

BLOCK_ROWS = 64


def product(left: Matrix, right: Matrix) -> Scorer:
    """Return a scorer that computes `left @ right`, one sparse block of rows at a time."""
    return Scorer(lambda rows: multiplied(left.take(rows), right), BLOCK_ROWS)


def multiplied(left: Matrix, right: Matrix) -> Matrix:
    """Return `left @ right`, with each row's columns in any order."""
    n_terms = (right.offsets[left.columns + 1] - right.offsets[left.columns]).sum()
    room = min(n_terms, left.shape[0] * right.n_columns) + 1
    sums = np.zeros(right.n_columns, left.values.dtype)
    out = np.zeros_like(left.offsets), np.empty(room, np.uint32), np.empty(room, sums.dtype)
    _multiply(left.arrays, right.arrays, sums, out)
    return Matrix(out[0], out[1][: out[0][-1]], out[2][: out[0][-1]], right.n_columns)


@Kernel
def _multiply(
    left: tuple[Array, Array, Array],
    right: tuple[Array, Array, Array],
    sums: Array,
    out: tuple[Array, Array, Array],
) -> None:
    """Sum each row of the product in `sums`, and move what is not 0 from there to `out`."""
    (offsets, columns, values), count = right, np.uint64(0)
    for row in range(len(left[0]) - 1):
        entries, n_terms = slice(left[0][row], left[0][row + 1]), 0
        for middle, weight in zip(left[1][entries], left[2][entries]):  # noqa: B905
            n_terms += offsets[middle + 1] - offsets[middle]
            for other in range(np.uint64(offsets[middle]), np.uint64(offsets[middle + 1])):
                sums[columns[other]] += weight * values[other]
        # The sums are found by the terms or among all columns, whichever is quicker.
        if 3 * n_terms < len(sums):
            for middle in left[1][entries]:
                for other in range(np.uint64(offsets[middle]), np.uint64(offsets[middle + 1])):
                    count = _move(sums, columns[other], out, count)
        else:
            for column in range(len(sums)):
                count = _move(sums, np.uint32(column), out, count)
        out[0][row + 1] = count


@Kernel
def _move(
    sums: Array, column: np.uint32, out: tuple[Array, Array, Array], count: np.uint64
) -> np.uint64:
    value, sums[column] = sums[column], 0
    out[1][count], out[2][count] = column, value
    return count + np.uint64(value != 0)
