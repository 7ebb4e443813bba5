"""CL calibrates each list to the categories of its user's training ratings.

It is the greedy algorithm of Steck (2018), "Calibrated Recommendations". Each step adds the item
that maximises (1 - weight) x the list's summed score - weight x the Kullback-Leibler divergence of
the user's category shares from the list's.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from moregin.components import Between, Context, Reranker, Reranking
from moregin.core.types import Lists
from moregin.rerank.candidate_buckets import CandidateBuckets
from moregin.rerank.greedy import DIVERGENCE, pick_greedily
from moregin.rerank.scores import scaled_scores, without_masked
from moregin.rerank.unlabelled import Places


@dataclass(frozen=True)
class Settings:
    """The settings of CL.

    Attributes:
        weight: Steck's lambda. At 0 only the scores count, and at 1 only calibration does.
        scores: `range` and `rank` scale each user's scores to 0..1. `raw` scores are the model's
            own, as in the paper, and then the effect of `weight` depends on their scale.
        order: A list is in order of `score`, or in the order in which its items were `picked`, as
            in the paper.
    """

    weight: Annotated[float, Between(0, 1)] = 0.99
    scores: Literal["raw", "range", "rank"] = "range"
    order: Literal["score", "picked"] = "score"


def rerank(candidates: Lists, context: Context, settings: Settings) -> Reranking:
    """Choose up to k candidates for each user."""
    candidates = without_masked(candidates, context.k)
    categories = context.targets.categories
    buckets = CandidateBuckets.of(candidates, categories.of_item, context.k)
    if settings.scores == "raw":
        scores = candidates.scores[buckets.positions]
    else:
        scores = scaled_scores(candidates, buckets.positions, settings.scores)
    shares = context.targets.user_shares
    picks = pick_greedily(
        buckets, scores, categories, shares, DIVERGENCE, settings.weight, context.k
    )
    picks = Places.of(candidates, categories, context.k).with_one_open().filled(picks)
    if settings.order == "score":
        picks[picks >= 0] = np.sort(picks[picks >= 0])
    return Reranking(candidates.pick(picks), calibrated=True)


CL = Reranker(rerank, settings=Settings, needs=["categories"])
