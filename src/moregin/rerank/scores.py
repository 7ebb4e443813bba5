"""This module scales each user's scores to 0..1, so that a weight means the same for any model."""

import logging
from typing import Literal

import numpy as np

from moregin.compiled import Kernel
from moregin.core import Array, Lists

log = logging.getLogger(__name__)

Scaling = Literal["range", "rank"]
FLAT_PART = 0.01  # Scores that share less than this part of a user's range hardly count.
FEW_OUTLIERS = 4


def scaled_scores(candidates: Lists, positions: Array, scaling: Scaling) -> Array:
    """Return the scaled scores at these positions, which must be in order of user.

    A user's best candidate gets 1, and their worst 0. Those between lie in proportion to their
    scores under `range`, and evenly under `rank`. Under `range`, scores that are all equal get 0.
    """
    values = np.empty(len(positions))
    _scale(candidates.offsets, candidates.scores, positions, scaling == "rank", values)
    return values


def warn_of_outliers(candidates: Lists, user_ids: list[str], method: str) -> None:
    """Warn if scaling by range would leave some user's other scores nearly equal."""
    flattened = np.zeros(candidates.n_users, np.bool_)
    _find_flattened(candidates.offsets, candidates.scores, flattened)
    if flattened.any():
        log.warning(
            f"{method}: for {flattened.sum():,} users, such as {user_ids[flattened.argmax()]!r}, "
            f"an outlying score squeezes the others into {FLAT_PART:.0%} of the range, so "
            "that they hardly count. Remove it, or use the setting `scores: rank`"
        )


@Kernel
def _scale(offsets: Array, scores: Array, positions: Array, by_rank: bool, values: Array) -> None:
    entry = 0
    for user in range(len(offsets) - 1):
        first, last = offsets[user], offsets[user + 1] - 1
        if last < first:
            continue
        bottom, spread = np.float64(scores[last]), np.float64(scores[first]) - scores[last]
        while entry < len(positions) and positions[entry] <= last:
            if by_rank:
                values[entry] = (last - positions[entry]) / max(last - first, 1)
            else:
                values[entry] = (scores[positions[entry]] - bottom) / spread if spread else 0.0
            entry += 1


@Kernel
def _find_flattened(offsets: Array, scores: Array, flattened: Array) -> None:
    for user in range(len(offsets) - 1):
        own = scores[offsets[user] : offsets[user + 1]]
        if len(own) < 3:
            continue
        last, narrow = len(own) - 1, FLAT_PART * (np.float64(own[0]) - own[-1])
        # The outliers may be a few at either end, or any number beyond a single gap.
        n_outliers = min(FEW_OUTLIERS, last // 2)
        for n_above in range(n_outliers + 1):
            spread = np.float64(own[n_above]) - own[last - n_outliers + n_above]
            flattened[user] |= 0 < spread < narrow
        for above in range(last):
            over, under = np.float64(own[0]) - own[above], np.float64(own[above + 1]) - own[last]
            if over >= narrow:
                break
            flattened[user] |= 0 < over + under < narrow
