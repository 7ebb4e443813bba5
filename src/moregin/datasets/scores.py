"""What the scores and ranks of outside lists mean, in a file or in a frame."""

import logging

import numpy as np

from moregin.core.errors import InputError
from moregin.core.notes import warn
from moregin.core.ordering import order_within_users
from moregin.core.types import Array, Lists, ranking, start_offsets

log = logging.getLogger(__name__)

LARGEST_SCORE = 1e300  # keeps differences of scores finite.
FLOAT32_LOWEST = (-3.41e38, -3.38e38)  # holds it, however it was rounded.
FLOAT64_LOWEST = -1.79e308
MASK = -1e30
OTHER_LOWEST = (-65504.0, -(2.0**31), -(2.0**63))  # of float16, int32 and int64.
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
    """Build candidates in descending order of score. Refuse scores that only oppose `ranks`."""
    order = ranking(users, items, scores, ranks)
    offsets = start_offsets(np.bincount(users, minlength=n_users))
    lists = Lists(offsets, items.astype(np.int32, copy=False)[order], scores[order])
    if ranks is not None:
        in_order = ranks[order]
        falling = (in_order[1:] < in_order[:-1]) & (lists.users[1:] == lists.users[:-1])
        if falling.any() and _scores_only_rise(users, scores, ranks):
            raise InputError(
                f"{source}: `score` rises with `rank` for every user, as a distance does, but the "
                "best item needs the highest score. Negate the scores, or go by rank with "
                "`columns: {score: null}` (--column score=). If the scores are right, use "
                "`columns: {rank: null}` (--column rank=)"
            )
        if count := len(np.unique(lists.users[1:][falling])):
            warn(
                log,
                f"{source}: for {count:,} users, `rank` disagrees with `score`. Candidates go by "
                "score, highest first, though `evaluate` goes by rank. If the rank is right, give "
                "scores that fall as it rises",
                count / lists.n_users,
            )
    return lists


def _scores_only_rise(users: Array, scores: Array, ranks: Array) -> bool:
    order = order_within_users(users, [ranks, scores])
    return bool((np.diff(scores[order]) >= 0)[np.diff(users[order]) == 0].all())
