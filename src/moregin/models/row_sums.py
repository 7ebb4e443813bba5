"""Sums over each user's rated items, which are the inner loop of SVDpp.

A row holds about ten factors, too few for the compiler to vectorise a loop over them. So rows
are padded to a multiple of `LANES`, and the additions are written as vector instructions.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from moregin.core.compiled import SHORTCUT_VERSIONS, Kernel
from moregin.core.types import Array

LANES = 16
# Under an untested version of numba, plain loops give the same sums more slowly.
WRITES_LLVM = numba.__version__.startswith(SHORTCUT_VERSIONS)


def aligned_zeros(n_rows: int, factors: int, dtype: Any) -> Array:
    """Return rows of zeros, padded to a multiple of `LANES` columns.

    The array starts on a cache line, so that no single-precision vector straddles two lines.
    """
    size = n_rows * -(-factors // LANES) * LANES
    buffer = np.zeros(size + LANES, dtype)
    start = -buffer.ctypes.data % 64 // buffer.itemsize
    return buffer[start : start + size].reshape(n_rows, -1)


def _vector_loop(gather: bool) -> Any:
    """Build a numba intrinsic that adds up `LANES` columns at once, starting at column `lane`.

    With `gather`, it computes `batch[sample] += sum(table[rows])`. Otherwise it computes
    `table[rows] += batch[sample]`.
    """

    def typed(_: Any, table: Any, rows: Any, batch: Any, sample: Any, lane: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            table_, rows_, batch_ = (
                context.make_array(kind)(context, builder, value)
                for kind, value in zip(signature.args[:3], values, strict=False)
            )
            vector = ir.VectorType(context.get_value_type(table.dtype), LANES)
            width = builder.extract_value(table_.shape, 1)

            def lanes(array: Any, row: Any) -> Any:
                start = builder.gep(array.data, [builder.add(builder.mul(row, width), values[4])])
                return builder.bitcast(start, vector.as_pointer())

            def load(pointer: Any) -> Any:
                return builder.load(pointer, align=4, typ=vector)

            batch_lanes = lanes(batch_, values[3])
            # The accumulator stays in a register.
            accumulator = cgutils.alloca_once_value(builder, load(batch_lanes))
            with cgutils.for_range(builder, rows_.nitems) as loop:
                row = builder.zext(builder.load(builder.gep(rows_.data, [loop.index])), width.type)
                total = builder.fadd(load(accumulator), load(lanes(table_, row)))
                builder.store(total, accumulator if gather else lanes(table_, row), align=4)
            builder.store(load(accumulator), batch_lanes, align=4)

        return types.void(table, rows, batch, types.intp, types.intp), generate

    return intrinsic(typed)


@Kernel
def _plain_gather(table: Array, rows: Array, batch: Array, sample: int, lane: int) -> None:
    for row in rows:
        for column in range(lane, lane + LANES):
            batch[sample, column] += table[row, column]


@Kernel
def _plain_scatter(table: Array, rows: Array, batch: Array, sample: int, lane: int) -> None:
    for row in rows:
        for column in range(lane, lane + LANES):
            table[row, column] += batch[sample, column]


_gather = _vector_loop(gather=True) if WRITES_LLVM else _plain_gather
_scatter = _vector_loop(gather=False) if WRITES_LLVM else _plain_scatter


@Kernel
def gather_add(offsets: Array, columns: Array, users: Array, table: Array, sums: Array) -> None:
    """Add the table's rows of each user's items to that user's row of `sums`."""
    for sample in range(len(users)):
        rated = columns[offsets[users[sample]] : offsets[users[sample] + 1]]
        for lane in range(0, table.shape[1], LANES):
            _gather(table, rated, sums, sample, lane)


@Kernel
def scatter_add(offsets: Array, columns: Array, users: Array, table: Array, amounts: Array) -> None:
    """Add each user's row of `amounts` to the table's rows of that user's items."""
    for sample in range(len(users)):
        rated = columns[offsets[users[sample]] : offsets[users[sample] + 1]]
        for lane in range(0, table.shape[1], LANES):
            _scatter(table, rated, amounts, sample, lane)
