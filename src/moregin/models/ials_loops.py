"""The least-squares problems of iALS, solved for a block of rows at once."""

import numpy as np

from moregin.core.compiled import ReorderingKernel
from moregin.core.types import Array
from moregin.models.matrix import Matrix

SOLVED = 1e-20  # A squared residual below this ends the steps, before one divides by 0.
CACHED_CELLS = 2**19  # This much of the fixed factors serves all rows before the next part is read.


def conjugate_gradients(
    confidences: Matrix, rows: Array, solutions: Array, fixed: Array, gram: Array, steps: int
) -> None:
    """Move each row x of `solutions` towards the solution of A x = b, in place.

    Over the entries of its row, with the confidence c and the row y of `fixed`, A is `gram` plus the
    sum of (c - 1) y y', and b is the sum of c y.
    """
    stops = confidences.offsets[rows + 1]

    def times_a(vectors: Array, less_b: bool) -> Array:
        images, cursors = vectors @ gram, confidences.offsets[rows]
        entries = confidences.columns, confidences.values
        _add_entries(cursors, stops, *entries, fixed, np.float32(less_b), vectors, images)
        return images

    residuals = -times_a(solutions, less_b=True)
    directions = residuals.copy()
    for _ in range(steps):
        _step(solutions, residuals, directions, times_a(directions, less_b=False))


@ReorderingKernel
def _add_entries(
    cursors: Array,
    stops: Array,
    columns: Array,
    confidences: Array,
    fixed: Array,
    b_weight: np.float32,
    vectors: Array,
    images: Array,
) -> None:
    """Add each entry's part of A x - `b_weight` x b to the image of its row's vector x."""
    zero, one, chunk = np.float32(0), np.float32(1), max(CACHED_CELLS // fixed.shape[1], 1)
    for limit in range(chunk, len(fixed) + chunk, chunk):
        for row in range(len(vectors)):
            at, last, x, image = cursors[row], stops[row] - 1, vectors[row], images[row]
            # Four entries share each read of x and each write of the image.
            while at <= last and columns[at] < limit:
                four = at, min(at + 1, last), min(at + 2, last), min(at + 3, last)
                y0, y1 = fixed[columns[four[0]]], fixed[columns[four[1]]]
                y2, y3 = fixed[columns[four[2]]], fixed[columns[four[3]]]
                c0, c1 = confidences[four[0]], confidences[four[1]]
                c2, c3 = confidences[four[2]], confidences[four[3]]
                d0 = d1 = d2 = d3 = zero
                for f in range(len(x)):
                    d0, d1 = d0 + y0[f] * x[f], d1 + y1[f] * x[f]
                    d2, d3 = d2 + y2[f] * x[f], d3 + y3[f] * x[f]
                d0 = (c0 - one) * d0 - b_weight * c0
                d1 = (c1 - one) * d1 - b_weight * c1 if at + 1 <= last else zero
                d2 = (c2 - one) * d2 - b_weight * c2 if at + 2 <= last else zero
                d3 = (c3 - one) * d3 - b_weight * c3 if at + 3 <= last else zero
                for f in range(len(x)):
                    image[f] += d0 * y0[f] + d1 * y1[f] + d2 * y2[f] + d3 * y3[f]
                at += 4
            cursors[row] = at


@ReorderingKernel
def _step(solutions: Array, residuals: Array, directions: Array, images: Array) -> None:
    """Take one conjugate gradient step for each row, given A times its direction."""
    for row in range(len(solutions)):
        solution, residual = solutions[row], residuals[row]
        direction, image = directions[row], images[row]
        before = curvature = after = np.float32(0)
        for f in range(len(solution)):
            before += residual[f] * residual[f]
            curvature += direction[f] * image[f]
        if before < SOLVED:
            continue
        length = before / curvature
        for f in range(len(solution)):
            solution[f] += length * direction[f]
            residual[f] -= length * image[f]
            after += residual[f] * residual[f]
        for f in range(len(solution)):
            direction[f] = residual[f] + after / before * direction[f]
