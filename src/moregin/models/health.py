"""Warnings about a model's degenerate scores, as after diverged training."""

import logging

import numpy as np

from moregin.core.notes import WHOLE, warn
from moregin.core.types import Lists

log = logging.getLogger(__name__)

DIVERGED = 1e12  # Far above any sum of ratings.


def repair_scores(lists: Lists) -> Lists:
    """Replace each score that is not finite with its user's lowest finite score, or else with 0.

    Warn if any score is not finite or is huge, and if all of a user's scores are equal.
    """
    scores, not_finite = lists.scores, ~np.isfinite(lists.scores)
    starts, lengths = lists.offsets[:-1][lists.lengths > 0], lists.lengths[lists.lengths > 0]
    if not len(starts):
        return lists
    if not_finite.any():
        warn(
            log,
            f"Training diverged: {not_finite.mean():.1%} of the candidates' scores are NaN or "
            "infinite. They rank last, in item order. Try a lower learning rate.",
            WHOLE,
        )
        lowest = np.minimum.reduceat(np.where(not_finite, np.inf, scores), starts)
        scores = np.where(not_finite, np.repeat(np.nan_to_num(lowest, posinf=0), lengths), scores)
    elif (largest := max(scores.max(), -scores.min())) > DIVERGED:
        warn(
            log, f"Training diverged: scores reach {largest:.1e}. Try a lower learning rate.", WHOLE
        )
    constant = (scores[starts] == scores[starts + lengths - 1]) & (lengths > 1)
    if constant.any():
        warn(
            log,
            f"{constant.sum():,} of {len(starts):,} users have the same score for every "
            "candidate, so their lists go by `rank`, if given, or else by item order.",
            constant.mean(),
        )
    return Lists(lists.offsets, lists.items, scores)
