"""This module says what the scores and ranks of outside lists mean, in a file or in a frame."""

import logging

import numpy as np

from moregin.core import Array, Lists, offsets_of, ranking

log = logging.getLogger(__name__)

LARGEST_SCORE = 1e300  # This keeps differences of scores finite.
FLOAT32_LOWEST = (-3.41e38, -3.38e38)  # This range holds it however it was rounded.
FLOAT64_LOWEST = -1.79e308
MASK = -1e30
OTHER_LOWEST = (-65504.0, -(2.0**31), -(2.0**63))  # These are of float16, int32 and int64.
MASK_FACTOR = 100


def is_padding(scores: Array) -> Array:
    """Tell for each score whether it only marks a place in a list as empty.

    That is -inf and the lowest float32 or float64. A score of at most -1e30, or the lowest value
    of another type, could be real, so it is padding only if it dwarfs all the ordinary scores.
    """
    if not (scores <= max(OTHER_LOWEST)).any():
        return np.zeros(len(scores), bool)
    low, high = FLOAT32_LOWEST
    certain = (scores <= FLOAT64_LOWEST) | ((low <= scores) & (scores <= high))
    possible = (scores <= MASK) | np.isin(scores, OTHER_LOWEST)
    ordinary = np.abs(scores[~possible])
    largest = ordinary.max() if len(ordinary) else np.inf
    return certain | (possible & (-scores / MASK_FACTOR > largest))


def describe_padding(scores: Array, noun: str) -> str:
    """Count rows of padding for a message, given their scores."""
    values = " or ".join(f"{score:.8g}" for score in np.unique(scores)[:3])
    return f"{len(scores):,} {noun} scored {values}, which is padding"


def ranked_candidates(
    source: str, users: Array, items: Array, scores: Array, ranks: Array | None, n_users: int
) -> Lists:
    """Build candidates in descending order of score, and warn if `ranks` gives another order."""
    order = ranking(users, items, scores, ranks)
    offsets = offsets_of(np.bincount(users, minlength=n_users))
    lists = Lists(offsets, items[order].astype(np.int32), scores[order])
    if ranks is not None:
        falling = (np.diff(ranks[order]) < 0) & (np.diff(lists.users) == 0)
        if count := len(np.unique(lists.users[1:][falling])):
            log.warning(
                f"{source}: for {count:,} users, `rank` disagrees with `score`. Candidates go by "
                "score, highest first, though `evaluate` goes by rank. If the rank is right, give "
                "scores that fall as it rises"
            )
    return lists
