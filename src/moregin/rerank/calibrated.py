"""CL calibrates each list to the categories of its user's training ratings.

It is the greedy algorithm of Steck (2018), "Calibrated Recommendations". Each step adds the item
that maximises (1 - weight) x the list's summed score - weight x the Kullback-Leibler divergence of
the user's category shares from the list's.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from moregin.compiled import Kernel
from moregin.components import Between, Context, Reranker, Reranking
from moregin.core import Array, Lists
from moregin.rerank.candidate_buckets import CandidateBuckets

SMOOTHING = 0.01  # This is Steck's alpha, which keeps the divergence finite.


@dataclass(frozen=True)
class Settings:
    """These are the settings of CL.

    Attributes:
        weight: This is Steck's lambda. At 0 only the scores count, and at 1 only calibration does.
    """

    weight: Annotated[float, Between(0, 1)] = 0.99


def rerank(candidates: Lists, context: Context, settings: Settings) -> Reranking:
    """Choose up to k candidates for each user, and list them in the order they were picked."""
    targets, k = context.targets, context.k
    categories = targets.categories
    buckets = CandidateBuckets.of(candidates, categories.of_item, k)
    picks = np.full((candidates.n_users, k), -1)
    _pick(
        buckets.user_offsets,
        buckets.starts,
        buckets.starts[:-1].copy(),
        buckets.positions,
        candidates.scores[buckets.positions] * np.float64(1 - settings.weight),
        categories.of_item[buckets.items],
        categories.table,
        1 / categories.sizes,
        targets.user_shares,
        np.zeros_like(targets.user_shares),
        settings.weight,
        picks,
    )
    return Reranking(candidates.pick(picks))


@Kernel
def _pick(
    user_offsets: Array,
    starts: Array,
    heads: Array,
    positions: Array,
    weighted_scores: Array,
    combination_of_bucket: Array,
    categories_of: Array,
    fraction_of: Array,
    target_shares: Array,
    counts: Array,
    weight: float,
    picks: Array,
) -> None:
    """Fill `picks` with candidate positions, taking the largest marginal gain at each step.

    Only the head of each bucket can be the best item. A tie goes to the earlier candidate. `counts`
    must start at 0, and tracks how many items of each category a list holds.
    """
    for user in range(len(picks)):
        for slot in range(picks.shape[1]):
            best, best_gain, scale = -1, -np.inf, (1 - SMOOTHING) / (slot + 1)
            for bucket in range(user_offsets[user], user_offsets[user + 1]):
                if heads[bucket] == starts[bucket + 1]:
                    continue
                # Between items, the divergence differs only in the terms of their own categories.
                combination, kl_reduction = combination_of_bucket[bucket], 0.0
                for column in range(categories_of.shape[1]):
                    category = categories_of[combination, column]
                    if category < 0:
                        break
                    if target_shares[user, category] > 0:
                        share = target_shares[user, category]
                        smoothed_share = scale * counts[user, category] + SMOOTHING * share
                        kl_reduction += share * np.log(
                            1 + scale * fraction_of[combination] / smoothed_share
                        )
                gain = weighted_scores[heads[bucket]] + weight * kl_reduction
                if gain > best_gain or (
                    gain == best_gain and positions[heads[bucket]] < positions[heads[best]]
                ):
                    best, best_gain = bucket, gain
            if best < 0:
                break
            picks[user, slot] = positions[heads[best]]
            heads[best] += 1
            combination = combination_of_bucket[best]
            for column in range(categories_of.shape[1]):
                if categories_of[combination, column] >= 0:
                    counts[user, categories_of[combination, column]] += fraction_of[combination]


CL = Reranker(rerank, settings=Settings, needs=["categories"])
