"""Kernels that solve the least-squares problems of iALS.

The compiler may not reorder a sum, and so cannot vectorise a dot product. Rows are therefore padded
to a multiple of `LANES`, and their two operations are written as vector instructions.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from moregin.core.compiled import Kernel
from moregin.core.types import Array
from moregin.models.row_sums import LANES, WRITES_LLVM

VECTOR = ir.VectorType(ir.FloatType(), LANES)
SOLVED = 1e-20  # A squared residual below this ends the steps, before one divides by 0.


def _as_vectors(context: Any, builder: Any, kind: Any, row: Any) -> tuple[Any, Any]:
    """Return a pointer to the vectors of a contiguous single-precision row, and their number."""
    array = context.make_array(kind)(context, builder, row)
    count = builder.udiv(array.nitems, array.nitems.type(LANES))
    return builder.bitcast(array.data, VECTOR.as_pointer()), count


def _load(builder: Any, vectors: Any, index: Any) -> Any:
    return builder.load(builder.gep(vectors, [index]), align=4, typ=VECTOR)


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(lanes))(lanes))


def _typed_dot(_: Any, row: Any, other: Any) -> Any:
    """Type and generate the dot product of two rows."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, count = _as_vectors(context, builder, row, values[0])
        right, _ = _as_vectors(context, builder, other, values[1])
        sums = cgutils.alloca_once_value(builder, VECTOR(None))
        with cgutils.for_range(builder, count) as loop:
            terms = builder.fmul(*(_load(builder, side, loop.index) for side in (left, right)))
            builder.store(builder.fadd(builder.load(sums), terms), sums)
        total = builder.load(sums)
        while half := total.type.count // 2:
            halves = (_pick(builder, total, [*range(at, at + half)]) for at in (0, half))
            total = builder.fadd(*halves)
        return builder.extract_element(total, ir.IntType(32)(0))

    return types.float32(row, other), generate


def _typed_add(_: Any, target: Any, factor: Any, row: Any) -> Any:
    """Type and generate `target += factor * row`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        sums, count = _as_vectors(context, builder, target, values[0])
        added, _ = _as_vectors(context, builder, row, values[2])
        first = builder.insert_element(VECTOR(None), values[1], ir.IntType(32)(0))
        factors = _pick(builder, first, [0] * LANES)
        with cgutils.for_range(builder, count) as loop:
            terms = builder.fmul(factors, _load(builder, added, loop.index))
            total = builder.fadd(_load(builder, sums, loop.index), terms)
            builder.store(total, builder.gep(sums, [loop.index]), align=4)

    return types.void(target, types.float32, row), generate


@Kernel
def _lane_pair(row: Array, other: Array, lane: int) -> np.float32:
    """Sum the products in this lane and in the one half a vector further."""
    low, high = np.float32(0), np.float32(0)
    for f in range(lane, len(row), LANES):
        low += row[f] * other[f]
        high += row[f + LANES // 2] * other[f + LANES // 2]
    return low + high


@Kernel
def _plain_dot(row: Array, other: Array) -> np.float32:
    """Add the 16 lanes in the order in which the vector is halved."""
    pair = _lane_pair
    even = (pair(row, other, 0) + pair(row, other, 4)) + (pair(row, other, 2) + pair(row, other, 6))
    odd = (pair(row, other, 1) + pair(row, other, 5)) + (pair(row, other, 3) + pair(row, other, 7))
    return np.float32(even + odd)


@Kernel
def _plain_add(target: Array, factor: np.float32, row: Array) -> None:
    for f in range(len(target)):
        target[f] += factor * row[f]


_dot = intrinsic(_typed_dot) if WRITES_LLVM else _plain_dot
_add = intrinsic(_typed_add) if WRITES_LLVM else _plain_add


@Kernel
def conjugate_gradients(
    offsets: Array,
    columns: Array,
    confidences: Array,
    factors: Array,
    fixed: Array,
    gram: Array,
    steps: int,
    scratch: Array,
) -> None:
    """Move each row x of `factors` towards the solution of A x = b, in place.

    Over the row's entries, with the confidence c and the row y of `fixed`, A is `gram` plus the sum
    of (c - 1) y y', and b is the sum of c y.
    """
    residual, direction, image = scratch[0], scratch[1], scratch[2]
    unit, width = np.float32(1), len(gram)
    for row in range(len(factors)):
        solution = factors[row]
        for f in range(width):
            residual[f] = -_dot(gram[f], solution)
        for entry in range(offsets[row], offsets[row + 1]):
            confidence, other = confidences[entry], fixed[columns[entry]]
            _add(residual, confidence - (confidence - unit) * _dot(other, solution), other)
        for f in range(width):
            direction[f] = residual[f]
        squared = _dot(residual, residual)
        for _ in range(steps):
            if squared < SOLVED:
                break
            for f in range(width):
                image[f] = _dot(gram[f], direction)
            for entry in range(offsets[row], offsets[row + 1]):
                confidence, other = confidences[entry], fixed[columns[entry]]
                _add(image, (confidence - unit) * _dot(other, direction), other)
            length = squared / _dot(direction, image)
            _add(solution, length, direction)
            _add(residual, -length, image)
            before, squared = squared, _dot(residual, residual)
            for f in range(width):
                direction[f] = residual[f] + squared / before * direction[f]
