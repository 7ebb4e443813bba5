"""Warnings about candidates that only look like recommendations."""

import logging

import numpy as np

from moregin.core import Lists

log = logging.getLogger(__name__)

DIVERGED = 1e12  # far above any sum of ratings


def repair_scores(lists: Lists) -> Lists:
    """Warn of degenerate scores. One that is not finite becomes its user's lowest."""
    scores, broken = lists.scores, ~np.isfinite(lists.scores)
    starts, lengths = lists.offsets[:-1][lists.lengths > 0], lists.lengths[lists.lengths > 0]
    if not len(starts):
        return lists
    if broken.any():
        log.warning(
            f"Training diverged: {broken.mean():.1%} of the candidates' scores are NaN or "
            "infinite. They rank last, in item order. Try a lower learning rate."
        )
        lowest = np.minimum.reduceat(np.where(broken, np.inf, scores), starts)
        scores = np.where(broken, np.repeat(np.nan_to_num(lowest, posinf=0), lengths), scores)
    elif (largest := max(scores.max(), -scores.min())) > DIVERGED:
        log.warning(f"Training diverged: scores reach {largest:.1e}. Try a lower learning rate.")
    constant = (scores[starts] == scores[starts + lengths - 1]) & (lengths > 1)
    if constant.any():
        log.warning(
            f"{constant.sum():,} of {len(starts):,} users have the same score for every "
            "candidate, so their lists are arbitrary."
        )
    return Lists(lists.offsets, lists.items, scores)
