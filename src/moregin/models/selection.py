"""The n best columns of each row of a matrix of scores.

The matrix is computed one block of rows at a time, so it never has to fit in memory.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from moregin.core.types import Array, Lists, entry_rows, start_offsets
from moregin.models.matrix import Matrix

# A scorer returns the scores of the rows start:stop, in a new array that the caller may change.
Scorer = Callable[[int, int], Array]

BLOCK_CELLS = 2**16  # A block of this size and its sort keys stay in a core's cache.
EXCLUDED = np.iinfo(np.uint64).max


def best_of_each_row(
    scorer: Scorer, shape: tuple[int, int], n: int, threads: int, exclude: Matrix | None = None
) -> Lists:
    """Return each row's `n` best columns, best first, leaving out the entries of `exclude`.

    Equal scores are ordered by column. A score that is not finite comes last, as -inf.
    """
    n_rows, n_columns = shape
    n = min(n, n_columns)
    available = np.full(n_rows, n_columns) - (exclude.lengths if exclude else 0)
    offsets = start_offsets(np.minimum(available, n))
    columns, scores = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
    block_rows = max(1, BLOCK_CELLS // n_columns)

    def select(start: int) -> None:
        stop = min(start + block_rows, n_rows)
        with np.errstate(all="ignore"):
            keys = _sort_keys(scorer(start, stop).astype(np.float32, copy=False))
        if exclude:
            bounds = exclude.offsets[start : stop + 1]
            keys[entry_rows(bounds), exclude.columns[bounds[0] : bounds[-1]]] = EXCLUDED
        keys.partition(n - 1, axis=1)
        best = np.sort(keys[:, :n], axis=1)
        best = best[best != EXCLUDED]
        columns[offsets[start] : offsets[stop]] = best.astype(np.uint32)
        bits = (best >> 32).astype(np.uint32).view(np.int32)
        scores[offsets[start] : offsets[stop]] = _reverse_order(bits).view(np.float32)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(select, range(0, n_rows, block_rows)))
    return Lists(offsets, columns, scores)


def _sort_keys(scores: Array) -> Array:
    """Pack each score and its column into one integer, since NumPy sorts integers with SIMD."""
    scores += 0  # Turn -0.0 into 0.0, so that the two tie.
    finite = np.isfinite(scores)
    if not finite.all():
        scores[~finite] = -np.inf
    keys = _reverse_order(scores.view(np.int32)).view(np.uint32).astype(np.uint64)
    keys <<= 32
    keys |= np.arange(scores.shape[1], dtype=np.uint64)
    return keys


def _reverse_order(bits: Array) -> Array:
    """Map the bits of floats to bits that, as unsigned integers, ascend as the floats descend.

    The mapping is its own inverse.
    """
    return bits ^ (~(bits >> 31) & 0x7FFFFFFF)
