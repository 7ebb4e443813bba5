"""The dense product of two sparse matrices."""

import numpy as np

from moregin.core.compiled import Kernel
from moregin.core.types import Array
from moregin.models.matrix import Matrix
from moregin.models.selection import Scorer


def product(left: Matrix, right: Matrix) -> Scorer:
    """Return a scorer that computes `left @ right`, one dense block of rows at a time."""

    def block(start: int, stop: int) -> Array:
        out = np.zeros((stop - start, right.n_columns), left.values.dtype)
        bounds = left.offsets[start : stop + 1]
        _multiply(
            bounds, left.columns, left.values, right.offsets, right.columns, right.values, out
        )
        return out

    return block


@Kernel
def _multiply(
    left_offsets: Array,
    left_columns: Array,
    left_values: Array,
    offsets: Array,
    columns: Array,
    values: Array,
    out: Array,
) -> None:
    """Add the product of two sparse matrices to the dense block `out`."""
    for row in range(len(out)):
        sums = out[row]
        for entry in range(left_offsets[row], left_offsets[row + 1]):
            middle, weight = left_columns[entry], left_values[entry]
            for other in range(np.uint64(offsets[middle]), np.uint64(offsets[middle + 1])):
                sums[columns[other]] += weight * values[other]
