"""EASE predicts each item from a user's other items, by ridge regression in closed form.

It comes from Steck (2019), "Embarrassingly Shallow Autoencoders for Sparse Data".

X holds each user's feedback on each item. With P the inverse of X'X + regularization x I, item i
has the weight -P[i, j] / P[j, j] for another item j, and the scores are X times these weights.
"""

import logging
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import numpy as np

from moregin.components import Between
from moregin.core import memory
from moregin.core.compiled import Kernel
from moregin.core.errors import InputError
from moregin.core.notes import warn
from moregin.core.recency import HalfLife
from moregin.core.types import Array
from moregin.models.feedback import Feedback
from moregin.models.history import history_model
from moregin.models.inverse import invert, rows_of, whole_columns
from moregin.models.matrix import Matrix
from moregin.models.most_popular import or_most_popular
from moregin.models.multiples import as_number, check_multiple, noise_level
from moregin.models.products import multiplied
from moregin.models.selection import Scorer

log = logging.getLogger(__name__)

MOST_ITEMS = 30_000
PENALTIES = Between(0.01, 1e9)
PAIR_BYTES = 4  # Half of the inverse in double precision, and then all the weights in single.
BLOCK_ITEMS = 256
BLOCK_USERS = 1024  # So many users are scored while a block of the weights is in the cache.


@dataclass(frozen=True)
class Settings:
    """The settings of EASE.

    Attributes:
        regularization: The weight of the L2 penalty on the weights. The paper calls it lambda.
            `2x` is twice the squared noise level of the feedback.
        feedback: What the model sees in place of each rating.
        max_items: Only this many items are modelled, those with the most likes. Memory grows with
            its square, and time with its cube.
        half_life: In a user's scores, an item's weight halves every so many ratings back. Left
            out, all weigh alike.
    """

    regularization: Annotated[float, PENALTIES] | str = "2x"
    feedback: Feedback = "binary"
    max_items: Annotated[int, Between(2, MOST_ITEMS)] = 8_000
    half_life: HalfLife | None = None

    def __post_init__(self) -> None:
        check_multiple("regularization", self.regularization, PENALTIES)


def matrix_bytes(n_items: int, settings: Settings) -> int:
    """Return the memory of the items x items matrix."""
    return PAIR_BYTES * min(n_items, settings.max_items) ** 2


def learn(feedback: Matrix, settings: Settings, threads: int) -> Callable[[Matrix], Scorer]:
    """Solve for the weights, and return what scores histories with them."""
    modelled = _most_rated(feedback, settings.max_items)
    items = np.flatnonzero(modelled)
    _check_memory(len(items))

    def narrowed(matrix: Matrix) -> Matrix:
        kept = matrix.where(modelled[matrix.columns])
        columns = (np.cumsum(modelled) - 1).astype(np.uint32)[kept.columns]
        return replace(kept, columns=columns, n_columns=len(items))

    rated = narrowed(feedback)
    penalty = as_number("regularization", settings.regularization, noise_level(rated) ** 2)
    weights = _weights(rated, penalty, threads)

    def block(history: Matrix, users: Array) -> Array:
        scores, rows = np.zeros((len(users), len(items)), np.float32), history.take(users)
        for number, columns in enumerate(weights):
            _add_rows(*rows.arrays, columns, number * BLOCK_ITEMS, scores)
        return scores

    known = feedback.where(modelled[feedback.columns])
    return lambda history: or_most_popular(
        Scorer(partial(block, narrowed(history)), BLOCK_USERS, items), known
    )


def _most_rated(feedback: Matrix, max_items: int) -> Array:
    """Mark the items with the most entries, of equals the first, and say what that leaves out."""
    counts = np.bincount(feedback.columns, minlength=feedback.n_columns)
    kept = np.ones(len(counts), bool)
    kept[np.argsort(-counts, kind="stable")[max_items:]] = False
    if counts[~kept].any():
        warn(
            log,
            f"EASE models only the {max_items:,} most rated of {len(counts):,} items, which hold "
            f"{counts[kept].sum() / counts.sum():.1%} of the feedback; the others score 0. Its "
            f"setting `max_items` goes up to {MOST_ITEMS:,}, which takes "
            f"{PAIR_BYTES * MOST_ITEMS**2 / 1e9:.0f} GB",
            counts[~kept].sum() / counts.sum(),
        )
    return kept


def _check_memory(n_items: int) -> None:
    """Refuse what cannot fit, since to model fewer items would make results depend on the machine."""
    if (needed := PAIR_BYTES * n_items**2) > (room := memory.room()):
        raise InputError(
            f"EASE needs {needed / 1e9:.1f} GB for {n_items:,} items, and this job has room for "
            f"{room / 1e9:.1f} GB. With its setting `max_items` at "
            f"{math.isqrt(room // 2 // PAIR_BYTES):,} it needs half of that"
        )


def _weights(rated: Matrix, regularization: float, threads: int) -> list[Array]:
    """Return the items x items weights, in blocks of columns."""
    # Squared play counts in single precision would lose more than the regularization adds.
    by_user = replace(rated, values=rated.values.astype(float))
    by_item = by_user.transposed()

    def gram_strip(start: int) -> Array:
        stop = min(start + BLOCK_ITEMS, rated.n_columns)
        strip = multiplied(by_item.take(np.arange(start, stop)), by_user).dense()[:, :stop].copy()
        strip[:, start:] += regularization * np.eye(len(strip))
        return strip

    with ThreadPoolExecutor(threads) as pool:
        strips = list(pool.map(gram_strip, range(0, rated.n_columns, BLOCK_ITEMS)))
        invert(strips, pool)
    # Each strip is freed as soon as it has served, so that the memory never grows.
    for number in range(len(strips)):
        strips[number] = strips[number].astype(np.float32)
    weights = []
    while strips:
        columns, own = whole_columns(strips), rows_of(strips.pop(0))
        columns /= -columns[own].diagonal()
        np.fill_diagonal(columns[own], 0)
        weights.append(np.ascontiguousarray(columns))
    return weights


@Kernel
def _add_rows(
    offsets: Array, columns: Array, values: Array, weights: Array, first: int, scores: Array
) -> None:
    """Add the weights' rows of each user's items, times the feedback, to their scores from `first`."""
    for user in range(len(scores)):
        sums, stop = scores[user, first : first + weights.shape[1]], offsets[user + 1]
        rest = stop - (stop - offsets[user]) % 4
        # Four rows share each read and each write of the sums.
        for at in range(offsets[user], rest, 4):
            a, b = weights[columns[at]], weights[columns[at + 1]]
            c, d = weights[columns[at + 2]], weights[columns[at + 3]]
            p, q, r, s = values[at], values[at + 1], values[at + 2], values[at + 3]
            for item in range(len(sums)):
                sums[item] = sums[item] + p * a[item] + q * b[item] + r * c[item] + s * d[item]
        for at in range(rest, stop):
            a, p = weights[columns[at]], values[at]
            for item in range(len(sums)):
                sums[item] += p * a[item]


EASE = history_model(learn, Settings, threads=4, memory=matrix_bytes)
