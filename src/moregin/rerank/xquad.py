"""xQuAD favours the classes of items that a user likes and that their list does not cover yet.

It is the diversification of Santos, Macdonald and Ounis (2010), as Abdollahpouri, Burke and
Mobasher (2019) use it in "Managing Popularity Bias in Recommender Systems with Personalized
Re-ranking". Each step adds the item that maximises (1 - weight) x its score + weight x the sum,
over its classes, of the class's share of the user's ratings x how little the list covers it.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from moregin.attributes import POPULARITY_BANDS
from moregin.combinations import Combinations
from moregin.compiled import Kernel
from moregin.components import Between, Context, Reranker, Reranking
from moregin.core import Array, Lists
from moregin.errors import KeyedError
from moregin.rerank.candidate_buckets import CandidateBuckets
from moregin.rerank.scores import Scaling, scaled_scores, warn_of_outliers
from moregin.rerank.single_entry import followed_entry, needs, protected_items, protected_labels
from moregin.user_shares import UserShares


@dataclass(frozen=True)
class Settings:
    """These are the settings of xQuAD.

    Attributes:
        weight: This is the paper's lambda. At 0 only the scores count, and at 1 only coverage does.
        variant: This says how little a list covers a class. Under `binary` it is 1 until the list
            has an item of the class, and then 0. Under `smooth` it is the share of the list that is
            outside the class, and under `product` that share to the power of the list's length.
        classes: There are `two`, the protected items and the others, or each of the `labels` is one.
        protected: An item with any of these labels is protected. Left out, it is the `tail` of
            `popularity`, or else the labels that have too small a share of the original lists.
        attribute: The labels are this attribute's. Left out, it is that of the first entry.
        scores: Each user's scores are scaled to 0..1 by their `range`, or by `rank`.
    """

    weight: Annotated[float, Between(0, 1)] = 0.7
    variant: Literal["binary", "smooth", "product"] = "smooth"
    classes: Literal["two", "labels"] = "two"
    protected: list[str] | None = None
    attribute: str | None = None
    scores: Scaling = "range"

    def __post_init__(self) -> None:
        if self.classes == "labels" and self.protected is not None:
            cause = "under `classes: labels` no label is protected; leave out one of the two"
            raise KeyedError(["protected"], cause)


def rerank(candidates: Lists, context: Context, settings: Settings) -> Reranking:
    """Choose up to k candidates for each user, and list them in the order they were picked."""
    if settings.scores == "range":
        warn_of_outliers(candidates, context.data.user_ids, "xQuAD")
    classes, facts = _classes(candidates, context, settings)
    train = context.data.train
    train = train.take((classes.sizes > 0)[classes.of_item[train.items]])
    interests = UserShares.of(classes, train.users, train.items, candidates.n_users)
    buckets = CandidateBuckets.of(candidates, classes.of_item, context.k)
    picks = np.full((candidates.n_users, context.k), -1)
    _pick(
        buckets.user_offsets,
        buckets.starts,
        buckets.starts[:-1].copy(),
        buckets.positions,
        scaled_scores(candidates, buckets.positions, settings.scores) * (1 - settings.weight),
        classes.of_item[buckets.items],
        classes.table,
        interests.with_mean_for_others().arrays,
        np.zeros((2, len(classes.names))),
        settings.weight,
        (settings.variant == "binary", settings.variant == "product"),
        picks,
    )
    return Reranking(candidates.pick(picks), facts=facts)


def _classes(
    candidates: Lists, context: Context, settings: Settings
) -> tuple[Combinations, dict[str, list[str]]]:
    """Return the items' classes, and the fact of which labels are `protected`, if any are."""
    entry, named = followed_entry(context, settings), settings.protected
    if settings.classes == "labels":
        return entry.labels, {}
    if named is None and tuple(entry.labels.names) == POPULARITY_BANDS:
        named = [POPULARITY_BANDS[-1]]  # The paper's short head has 80% of the ratings, too.
    protected = protected_labels(entry, named, candidates.head(context.k), context.k)
    class_of_item = protected_items(entry.labels, protected).astype(np.int32)
    two = Combinations(["other", "protected"], class_of_item, np.array([[0], [1]], np.int32))
    return two, {"protected": protected}


@Kernel
def _pick(
    user_offsets: Array,
    starts: Array,
    heads: Array,
    positions: Array,
    weighted_scores: Array,
    combination_of_bucket: Array,
    classes_of: Array,
    user_shares: tuple[Array, Array, Array, Array],
    scratch: Array,
    weight: float,
    variant: tuple[bool, bool],
    picks: Array,
) -> None:
    """Fill `picks` with candidate positions, one at a time. A tie goes to the earlier candidate."""
    row_of_user, row_offsets, classes, shares = user_shares
    interests, counts = scratch[0], scratch[1]
    binary, product = variant
    for user in range(len(picks)):
        interests[:], counts[:], row = 0, 0, row_of_user[user]
        for cell in range(row_offsets[row], row_offsets[row + 1]):
            interests[classes[cell]] = shares[cell]
        for slot in range(picks.shape[1]):
            best, best_key = -1, (np.inf, np.inf)
            for bucket in range(user_offsets[user], user_offsets[user + 1]):
                if heads[bucket] == starts[bucket + 1]:
                    continue
                bonus = 0.0
                for own in classes_of[combination_of_bucket[bucket]]:
                    if own < 0:
                        break
                    covered = min(counts[own], 1.0) if binary else counts[own] / max(slot, 1)
                    bonus += interests[own] * (1 - covered) ** (slot if product else 1)
                # Rounding keeps the errors of the sums from deciding a tie.
                gain = np.rint((weighted_scores[heads[bucket]] + weight * bonus) * 1e12)
                key = -gain, np.float64(positions[heads[bucket]])
                if key < best_key:
                    best, best_key = bucket, key
            if best < 0:
                break
            picks[user, slot] = positions[heads[best]]
            heads[best] += 1
            for own in classes_of[combination_of_bucket[best]]:
                if own >= 0:
                    counts[own] += 1


XQUAD = Reranker(rerank, settings=Settings, needs=needs)
