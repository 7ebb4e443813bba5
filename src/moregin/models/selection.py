"""The n best columns of each row of a matrix of scores.

The matrix is computed one block of rows at a time, so it never has to fit in memory. A cheap bound
rules out most of a row, and only the remaining *contenders* are sorted.

A score's *order* is an integer that ascends as scores descend. A *key* packs an order and a column
into one integer, since NumPy sorts integers with SIMD.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from moregin.core.compiled import Kernel
from moregin.core.progress import with_progress
from moregin.core.types import Array, Lists, start_offsets
from moregin.models.matrix import Matrix

BLOCK_CELLS = 2**16  # A block of this size stays in a core's cache.
GROUPS_PER_PLACE = 4  # With more groups the bound is closer, and slower to find.
EXPONENT, MINUS_INFINITY, MINUS_ZERO = 0x7F800000, -0x800000, -(2**31)  # Bits of a float.


@dataclass(frozen=True)
class Scorer:
    """A matrix of scores that is computed on demand. A cell that is not given scores 0.

    Attributes:
        block: Returns some rows, dense or sparse, as new values that the caller may
            change. A sparse row's columns may be in any order.
        block_rows: How many rows to compute at once. Left out, as many as stay in the cache.
        columns: The columns of a dense block, if it lacks some.
        shared: A mask of the rows that all have the same scores in place of their own, and those.
    """

    block: Callable[[Array], Array | Matrix]
    block_rows: int | None = None
    columns: Array | None = None
    shared: tuple[Array, Array] | None = None


class Entries(NamedTuple):
    """The scores of a block. Row r has `bits[offsets[r]:offsets[r + 1]]`.

    Its columns begin at `columns[column_starts[r]]`, so that dense rows can share theirs.
    """

    offsets: Array
    bits: Array
    column_starts: Array
    columns: Array

    @staticmethod
    def of(block: Array | Matrix, dense_columns: Array) -> "Entries":
        """View a dense or a sparse block."""
        if isinstance(block, Matrix):
            return Entries(block.offsets, _bits(block.values), block.offsets, block.columns)
        rows = np.arange(len(block) + 1)
        return Entries(rows * block.shape[1], _bits(block), rows * 0, dense_columns)


def best_of_each_row(scorer: Scorer, rows: Array, exclude: Matrix, n: int, threads: int) -> Lists:
    """Return the `n` best columns of each of these rows, leaving out the entries of `exclude`.

    The best come first, and equal scores by column. A score that is not finite comes last, as -inf.
    """
    n_rows, n_columns = exclude.shape
    offsets = start_offsets(np.minimum(n_columns - exclude.lengths[rows], n))
    columns, scores = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
    block_rows = scorer.block_rows or max(1, BLOCK_CELLS // n_columns)
    given = (np.arange(n_columns) if scorer.columns is None else scorer.columns).astype(np.uint32)
    sharing, shared = scorer.shared or (np.zeros(n_rows, bool), np.zeros(n_columns))
    defaults = _sorted_keys(np.zeros(n_columns)), _sorted_keys(shared)

    def select(start: int) -> None:
        block = rows[start : start + block_rows]
        with np.errstate(all="ignore"):
            entries = Entries.of(scorer.block(block), given)
        excluded = exclude.offsets[block], exclude.offsets[block + 1], exclude.columns
        keys = np.empty(len(entries.bits) + len(block) * n, np.int64)
        ends = np.empty(len(block), np.int64)
        scratch = np.zeros(n_columns, bool), np.empty(n_columns + 1, np.int32)
        _find_contenders(entries, defaults, sharing[block], excluded, n, scratch, keys, ends)
        contenders = [keys[first:end] for first, end in zip([0, *ends], ends, strict=False)]
        for row in contenders:
            row.sort()
        best = np.concatenate([row[:n] for row in contenders])
        places = slice(offsets[start], offsets[start + len(block)])
        _unpack(best, columns[places], scores[places].view(np.int32))

    starts = range(0, len(rows), block_rows)
    with ThreadPoolExecutor(threads) as pool:
        list(with_progress(pool.map(select, starts), len(starts), "Scoring"))
    return Lists(offsets, columns, scores)


def _bits(scores: Array) -> Array:
    return np.ascontiguousarray(scores, np.float32).reshape(-1).view(np.int32)


def _sorted_keys(scores: Array) -> Array:
    orders = _bits(scores).copy()
    _to_orders(orders)
    return np.sort(orders.astype(np.int64) << 32 | np.arange(len(orders)))


@Kernel
def _to_orders(bits: Array) -> None:
    """Turn the bits of scores into orders, in place. The two zeros tie."""
    for at in range(len(bits)):
        value = np.int32(0) if bits[at] == MINUS_ZERO else bits[at]
        value = np.int32(MINUS_INFINITY) if value & EXPONENT == EXPONENT else value
        bits[at] = ~value ^ (value >> 31 & 0x7FFFFFFF)


@Kernel
def _unpack(keys: Array, columns: Array, bits: Array) -> None:
    for at in range(len(keys)):
        value = ~(keys[at] >> 32)
        columns[at], bits[at] = keys[at] & 0xFFFFFFFF, value ^ (value >> 31 & 0x7FFFFFFF)


@Kernel
def _find_contenders(
    entries: Entries,
    defaults: tuple[Array, Array],
    sharing: Array,
    excluded: tuple[Array, Array, Array],
    n: int,
    scratch: tuple[Array, Array],
    keys: Array,
    ends: Array,
) -> None:
    """Fill `keys` with each row's contenders, and `ends` with where each row's end.

    `defaults` are the sorted keys of the cells without an entry, in a row of its own and a shared one.
    """
    (barred, found), count = scratch, 0
    for row in range(len(ends)):
        first = entries.offsets[row]
        orders = entries.bits[first : first if sharing[row] else entries.offsets[row + 1]]
        columns = entries.columns[entries.column_starts[row] :][: len(orders)]
        left_out = excluded[2][excluded[0][row] : excluded[1][row]]
        _to_orders(orders)
        bound, n_found = _bound(orders, n + len(left_out), found), np.uint64(0)
        for at in range(len(orders)):
            found[n_found] = at
            n_found += np.uint64(orders[at] <= bound)
        _mark(barred, left_out, True)
        for at in found[:n_found]:
            keys[count] = np.int64(orders[at]) << 32 | columns[at]
            count += not barred[columns[at]]
        default = defaults[1] if sharing[row] else defaults[0]
        if len(orders) < len(default) and default[0] >> 32 <= bound:
            _mark(barred, columns, True)
            full = count + n
            for key in default:
                if count == full:
                    break
                keys[count] = key
                count += not barred[key & 0xFFFFFFFF]
            _mark(barred, columns, False)
        _mark(barred, left_out, False)
        ends[row] = count


@Kernel
def _mark(marks: Array, columns: Array, value: bool) -> None:
    for column in columns:
        marks[column] = value


@Kernel
def _bound(orders: Array, wanted: int, scratch: Array) -> np.int32:
    """Return an order that at least `wanted` of these reach, and few more.

    The orders are dealt into groups. A bound that enough groups' best reach is found by bisection.
    """
    low, high = -(2**31), 2**31 - 1
    if len(orders) <= wanted:
        return np.int32(high)
    best = scratch[: min(GROUPS_PER_PLACE * wanted, len(orders))]
    best[:] = high
    for start in range(0, len(orders), len(best)):
        dealt = orders[start : start + len(best)]
        for group in range(len(dealt)):
            best[group] = min(best[group], dealt[group])
    while high - low > 1:
        middle, count = np.int32((low + high) >> 1), np.int32(0)
        for group in range(len(best)):
            count = np.int32(count + (best[group] <= middle))
        low, high = (int(middle), high) if count < wanted else (low, int(middle))
        if wanted <= count <= wanted + wanted // 32:
            break
    return np.int32(high)
