"""These kernels solve the least-squares problems of iALS.

The compiler may not reorder a sum, and so cannot vectorise a dot product. Rows are therefore padded
to a multiple of `LANES`, and their two operations are written as vector instructions.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from moregin.compiled import Kernel
from moregin.core import Array

LANES = 16  # Rows come from `row_sums.aligned_zeros`, which pads them to a multiple of this.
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


def _typed_dot(_: Any, one: Any, other: Any) -> Any:
    """Type and generate the dot product of two rows."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, count = _as_vectors(context, builder, one, values[0])
        right, _ = _as_vectors(context, builder, other, values[1])
        sums = cgutils.alloca_once_value(builder, VECTOR(None))
        with cgutils.for_range(builder, count) as loop:
            terms = builder.fmul(*(_load(builder, row, loop.index) for row in (left, right)))
            builder.store(builder.fadd(builder.load(sums), terms), sums)
        total = builder.load(sums)
        while half := total.type.count // 2:
            halves = (_pick(builder, total, [*range(at, at + half)]) for at in (0, half))
            total = builder.fadd(*halves)
        return builder.extract_element(total, ir.IntType(32)(0))

    return types.float32(one, other), generate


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


_dot, _add = intrinsic(_typed_dot), intrinsic(_typed_add)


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
    of (c - 1) y y', and b is the sum of c y. An entry whose confidence is 0 is left out.
    """
    residual, direction, image = scratch[0], scratch[1], scratch[2]
    one, width = np.float32(1), len(gram)
    for row in range(len(factors)):
        solution = factors[row]
        for f in range(width):
            residual[f] = -_dot(gram[f], solution)
        for entry in range(offsets[row], offsets[row + 1]):
            confidence, other = confidences[entry], fixed[columns[entry]]
            if confidence:
                _add(residual, confidence - (confidence - one) * _dot(other, solution), other)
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
                if confidence:
                    _add(image, (confidence - one) * _dot(other, direction), other)
            length = squared / _dot(direction, image)
            _add(solution, length, direction)
            _add(residual, -length, image)
            before, squared = squared, _dot(residual, residual)
            for f in range(width):
                direction[f] = residual[f] + squared / before * direction[f]
