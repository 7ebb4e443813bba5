"""CL calibrates each list to the categories of its user's training ratings.

It is the greedy algorithm of Steck (2018), "Calibrated Recommendations". Each step adds the item
that maximises (1 - weight) x the list's summed score - weight x the Kullback-Leibler divergence of
the user's category shares from the list's.
"""

import logging
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np

from moregin.compiled import Kernel
from moregin.components import Between, Context, Reranker, Reranking
from moregin.core import Array, Lists
from moregin.rerank.candidate_buckets import CandidateBuckets
from moregin.rerank.scores import scaled_scores, warn_of_outliers
from moregin.user_shares import UserShares

log = logging.getLogger(__name__)

SMOOTHING = 0.01  # This is Steck's alpha, which keeps the divergence finite.
TRIAL_USERS = 500  # Scaled scores are tried on this many users, to see whether raw ones do harm.


@dataclass(frozen=True)
class Settings:
    """These are the settings of CL.

    Attributes:
        weight: This is Steck's lambda. At 0 only the scores count, and at 1 only calibration does.
        scores: `raw` scores are the model's own, as in the paper. `range` and `rank` scale each
            user's to 0..1.
    """

    weight: Annotated[float, Between(0, 1)] = 0.99
    scores: Literal["raw", "range", "rank"] = "raw"


def rerank(candidates: Lists, context: Context, settings: Settings) -> Reranking:
    """Choose up to k candidates for each user, and list them in the order they were picked."""
    lists = _calibrated(candidates, context, settings)
    if settings.scores == "raw":
        _warn_if_scores_drown_calibration(candidates, lists, context, settings)
    elif settings.scores == "range":
        warn_of_outliers(candidates, context.data.user_ids, "CL")
    return Reranking(lists, calibrated=True)


def _calibrated(candidates: Lists, context: Context, settings: Settings) -> Lists:
    categories = context.targets.categories
    buckets = CandidateBuckets.of(candidates, categories.of_item, context.k)
    if settings.scores == "raw":
        scores = candidates.scores[buckets.positions]
    else:
        scores = scaled_scores(candidates, buckets.positions, settings.scores)
    picks = np.full((candidates.n_users, context.k), -1)
    _pick(
        buckets.user_offsets,
        buckets.starts,
        buckets.starts[:-1].copy(),
        buckets.positions,
        scores * np.float64(1 - settings.weight),
        categories.of_item[buckets.items],
        categories.table,
        1 / categories.sizes,
        context.targets.user_shares.arrays,
        np.zeros((2, len(categories.names))),
        settings.weight,
        picks,
    )
    return candidates.pick(picks)


def _warn_if_scores_drown_calibration(
    candidates: Lists, lists: Lists, context: Context, settings: Settings
) -> None:
    """Warn if raw scores lower miscalibration by less than half as much as scaled ones would."""
    users = np.flatnonzero(candidates.lengths)
    users = users[:: -(-len(users) // TRIAL_USERS)]
    trial, targets = candidates.only(users), context.targets
    scaled = _calibrated(trial, context, replace(settings, scores="range"))
    before, raw, reachable = (
        targets.user_shares.distances(UserShares.of_lists(targets.categories, one))[users].mean()
        for one in (trial.head(context.k), lists.only(users), scaled)
    )
    if raw - reachable > max((before - reachable) / 2, 0.01):
        log.warning(
            f"CL: the raw scores are so large that they drown the calibration term. For "
            f"{len(users):,} users, miscalibration is {raw:.2f}, and would be {reachable:.2f} with "
            "the setting `scores: range`"
        )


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
    user_shares: tuple[Array, Array, Array, Array],
    scratch: Array,
    weight: float,
    picks: Array,
) -> None:
    """Fill `picks` with candidate positions, taking the largest marginal gain at each step.

    Only the head of each bucket can be the best item. A tie goes to the earlier candidate.
    """
    row_of_user, row_offsets, categories, shares = user_shares
    target_shares, counts = scratch[0], scratch[1]
    for user in range(len(picks)):
        target_shares[:], counts[:] = 0, 0
        for cell in range(row_offsets[row_of_user[user]], row_offsets[row_of_user[user] + 1]):
            target_shares[categories[cell]] = shares[cell]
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
                    if target_shares[category] > 0:
                        share = target_shares[category]
                        smoothed_share = scale * counts[category] + SMOOTHING * share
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
                    counts[categories_of[combination, column]] += fraction_of[combination]


CL = Reranker(rerank, settings=Settings, needs=["categories"])
