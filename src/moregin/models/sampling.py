"""Training samples. They come grouped by user, which is quick; callers shuffle them."""

import numpy as np

from moregin.compiled import Kernel
from moregin.core import Array, offsets_of, rows_of
from moregin.models.matrix import Matrix


def can_sample_unrated(ratings: Matrix) -> Array:
    return ratings.lengths < ratings.n_columns


def samples_per_user(eligible: Array, total: int, random: np.random.Generator) -> Array:
    """How many of `total` draws of a uniform eligible user fall on each."""
    counts = np.zeros(len(eligible), np.int64)
    if n := int(eligible.sum()):
        counts[eligible] = random.multinomial(total, np.full(n, 1 / n))
    return counts


def draw_ratings(
    ratings: Matrix, counts: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """For each user, `counts` of their ratings: the users, and the positions in the matrix."""
    users = rows_of(offsets_of(counts))
    within = (random.random(len(users)) * np.repeat(ratings.lengths, counts)).astype(np.int64)
    return users, np.repeat(ratings.offsets[:-1], counts) + within


def draw_unrated(ratings: Matrix, counts: Array, random: np.random.Generator) -> Array:
    """For each user, `counts` uniform items that they have not rated."""
    drawn = np.empty(counts.sum(), np.uint32)
    last_rater = np.full(ratings.n_columns, -1)
    seed = random.integers(2**63, dtype=np.uint64)
    _draw_unrated(ratings.offsets, ratings.columns, counts, seed, last_rater, drawn)
    return drawn


@Kernel
def _draw_unrated(
    offsets: Array,
    columns: Array,
    counts: Array,
    state: np.uint64,
    last_rater: Array,
    drawn: Array,
) -> None:
    filled = 0
    for user in range(len(counts)):
        for entry in range(offsets[user], offsets[user + 1]):
            last_rater[columns[entry]] = user
        stop = filled + counts[user]
        while filled < stop:
            # SplitMix64 (Steele et al. 2014), since a kernel cannot hold a NumPy generator.
            state += np.uint64(0x9E3779B97F4A7C15)
            bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            item = (bits >> np.uint64(32)) * np.uint64(len(last_rater)) >> np.uint64(32)
            drawn[filled] = item
            filled += last_rater[item] != user
