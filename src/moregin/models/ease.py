"""EASE predicts each item from a user's other items, by ridge regression in closed form.

It comes from Steck (2019), "Embarrassingly Shallow Autoencoders for Sparse Data".

X says who rated what, whatever the rating. With P the inverse of X'X + regularization x I, item i
has the weight -P[i, j] / P[j, j] for another item j, and the scores are X times these weights.
"""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np

from moregin.compiled import Kernel
from moregin.components import Between
from moregin.core import Array
from moregin.errors import InputError
from moregin.models.matrix import Matrix, TrainingView
from moregin.models.products import product
from moregin.models.scoring import scoring_model
from moregin.models.selection import Scorer

MOST_ITEMS = 30_000
CELL_BYTES = 12  # The inverse is in double precision, and the weights beside it in single.
BLOCK_ROWS = 256


@dataclass(frozen=True)
class Settings:
    """These are the settings of EASE.

    Attributes:
        regularization: This weights the L2 penalty on the weights. The paper calls it lambda.
    """

    regularization: Annotated[float, Between(0.01, 1e9)] = 4000.0


def matrix_bytes(n_items: int) -> int:
    """Return the memory of the items x items matrices, which is none where they are refused."""
    return CELL_BYTES * n_items**2 if n_items <= MOST_ITEMS else 0


def fit(view: TrainingView, settings: Settings, _: int, threads: int) -> Iterator[Scorer]:
    """Solve for the weights, and yield the scorer."""
    if (n_items := view.ratings.n_columns) > MOST_ITEMS:
        raise InputError(
            f"EASE needs an items x items matrix, and {n_items:,} items in training is above its "
            f"limit of {MOST_ITEMS:,}. Drop rare items with `min_ratings`, or use another model"
        )
    rated = replace(view.ratings, values=np.ones_like(view.ratings.values))
    weights = _weights(rated, settings.regularization, threads)

    def block(start: int, stop: int) -> Array:
        scores = np.zeros((stop - start, n_items), np.float32)
        _add_rows(rated.offsets[start : stop + 1], rated.columns, weights, scores)
        return scores

    yield block


def _weights(rated: Matrix, regularization: float, threads: int) -> Array:
    n = rated.n_columns
    blocks = [slice(start, min(start + BLOCK_ROWS, n)) for start in range(0, n, BLOCK_ROWS)]
    matrix, gram = np.empty((n, n)), product(rated.transposed(), rated)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda rows: np.copyto(matrix[rows], gram(rows.start, rows.stop)), blocks))
        matrix[np.diag_indices(n)] += regularization
        _invert(matrix, blocks, pool)
    weights = np.divide(matrix, -matrix.diagonal(), out=np.empty((n, n), np.float32))
    np.fill_diagonal(weights, 0)
    return weights


def _invert(matrix: Array, blocks: list[slice], pool: Executor) -> None:
    """Invert a positive definite matrix in place, by Gauss-Jordan elimination on its lower half.

    LAPACK's threads would round differently for each number of them. Here the blocks are fixed.
    """

    def eliminate(multipliers: Array, columns: Array, rows: slice) -> None:
        matrix[rows, : rows.stop] -= multipliers[rows] @ columns[: rows.stop].T

    for pivot in blocks:
        before, after = slice(pivot.start), slice(pivot.stop, None)
        columns = np.concatenate([matrix[pivot, before].T, matrix[pivot.start :, pivot]])
        inverse = np.linalg.inv(columns[pivot])
        inverse = (inverse + inverse.T) / 2
        multipliers = columns @ inverse
        others = [rows for rows in reversed(blocks) if rows != pivot]
        list(pool.map(partial(eliminate, multipliers, columns), others))
        # With these signs the matrix stays symmetric, and ends as minus the inverse.
        matrix[pivot, before], matrix[after, pivot] = multipliers[before].T, multipliers[after]
        matrix[pivot, pivot] = -inverse
    for rows in blocks:
        matrix[: rows.start, rows] = matrix[rows, : rows.start].T
    np.negative(matrix, out=matrix)


@Kernel
def _add_rows(offsets: Array, columns: Array, weights: Array, scores: Array) -> None:
    """Add the weights' rows of each user's items to that user's scores."""
    for user in range(len(scores)):
        sums = scores[user]
        for entry in range(offsets[user], offsets[user + 1]):
            row = weights[columns[entry]]
            for item in range(len(sums)):
                sums[item] += row[item]


EASE = scoring_model(fit, Settings, threads=4, memory=matrix_bytes)
