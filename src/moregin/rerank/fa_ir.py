"""FAIR gives every prefix of every list a least number of protected items.

It is FA*IR, from Zehlike, Bonchi, Castillo, Hajian, Megahed and Baeza-Yates (2017), "FA*IR: A Fair
Top-k Ranking Algorithm". A prefix passes if a binomial test does not reject that its items were
each protected with probability p. docs/rivals.md says how the protected items and p are found.
"""

import logging
from bisect import bisect_right
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from moregin.components import Between, Context, Reranker, Reranking
from moregin.core.combinations import Combinations
from moregin.core.compiled import Kernel
from moregin.core.constraints import Constraint
from moregin.core.notes import WHOLE, warn
from moregin.core.types import Array, Lists, entry_rows, ranks_in_rows
from moregin.rerank.candidate_buckets import CandidateBuckets
from moregin.rerank.scores import without_masked
from moregin.rerank.single_entry import (
    OTHER,
    PROTECTED,
    followed_entry,
    needs,
    protected_labels,
    two_classes,
)
from moregin.rerank.unlabelled import Places

log = logging.getLogger(__name__)

PROPORTIONS = [percent / 100 for percent in range(101)]  # Left out, p is one of these.
DECIMALS = 12  # Probabilities are rounded, so that errors in their sums decide no comparison.


@dataclass(frozen=True)
class Settings:
    """The settings of FAIR.

    Attributes:
        p: The least proportion of protected items. Left out, it is the lowest one that
            brings the lists nearest to the entry of `fairness`.
        alpha: The significance level of the test.
        adjust: If true, `alpha` holds for all k prefixes together, and otherwise for each.
        protected: An item with any of these labels is protected. Left out, they are the labels
            that have too small a share of the original lists.
        attribute: The labels are this attribute's. Left out, it is that of the first entry.
    """

    p: Annotated[float, Between(0, 1)] | None = None
    alpha: Annotated[float, Between(0.001, 0.999)] = 0.1
    adjust: bool = True
    protected: list[str] | None = None
    attribute: str | None = None


def rerank(candidates: Lists, context: Context, settings: Settings) -> Reranking:
    """Choose up to k candidates for each user, and list them in the order they were picked.

    The result's facts are the `protected` labels, `p`, the `minimums` of protected items in each
    prefix, and the number of `failing_lists`, whose users have too few protected candidates.
    """
    candidates = without_masked(candidates, context.k)
    entry, k = followed_entry(context, settings), context.k
    labels = protected_labels(entry, settings.protected, candidates.head(k), k)
    classes = two_classes(entry.labels, labels)
    queues, places = _queues(candidates, classes, k), Places.of(candidates, classes, k)
    p = settings.p
    if p is None:
        p = _nearest_p(candidates, queues, places, entry, settings)
    minimums = minimum_counts(k, p, settings.alpha, settings.adjust)
    picks = _merged(queues, minimums)

    counts = (classes.of_item[candidates.items[picks]] == PROTECTED).cumsum(axis=1)
    listed = np.arange(k) < places.open.sum(axis=1, keepdims=True)
    failing = int(((counts < minimums) & listed).any(axis=1).sum())
    if failing:
        warn(
            log,
            f"FAIR: {failing:,} users have too few protected candidates to pass its test",
            failing / candidates.n_users,
        )
    if settings.p and not minimums.any():
        warn(
            log,
            f"FAIR changes nothing: at p = {p:g} and alpha = {settings.alpha:g}, a list of {k} "
            "passes without a protected item. Raise either, or leave out p",
            WHOLE,
        )
    facts = {
        "protected": labels,
        "p": p,
        "minimums": minimums.tolist(),
        "failing_lists": failing,
    }
    return Reranking(candidates.pick(places.filled(picks)), facts=facts, aims=[entry])


def minimum_counts(k: int, p: float, alpha: float, adjust: bool) -> Array:
    """Return the least number of protected items that passes the test, for prefixes 1 to k.

    Adjusted, the test is the strictest that rejects at most `alpha` of the rankings in which each
    item is protected with probability p.
    """
    cumulative, masses = np.ones((k, k + 1)), np.ones(1)
    for length in range(1, k + 1):
        masses = np.convolve(masses, [1 - p, p])
        cumulative[length - 1, :length] = masses[:-1].cumsum().round(DECIMALS)

    def at_level(level: float) -> Array:
        return (cumulative <= level).sum(axis=1)

    if not adjust:
        return at_level(alpha)
    # The counts change only at these levels, so the search is exact. The first asks for no item.
    levels = [-1.0, *np.unique(cumulative[cumulative <= alpha])]
    n_allowed = bisect_right(levels, alpha, key=lambda level: _rejected(at_level(level), p))
    return at_level(levels[n_allowed - 1])


def _rejected(minimums: Array, p: float) -> float:
    """Return the probability that a random ranking has too few protected items in some prefix."""
    passing = np.ones(1)
    for minimum in minimums:
        passing = np.convolve(passing, [1 - p, p])
        passing[:minimum] = 0
    return round(1 - float(passing.sum()), DECIMALS)


def _nearest_p(
    candidates: Lists, queues: Array, places: Places, entry: Constraint, settings: Settings
) -> float:
    """Return the lowest p whose lists have the least summed disparity.

    The search ends where no disparity is left, or where it outgrows that of the original lists.
    """
    k, tried, disparities = queues.shape[2], set(), {}
    for p in PROPORTIONS:
        minimums = minimum_counts(k, p, settings.alpha, settings.adjust)
        if minimums.tobytes() in tried:
            continue
        tried.add(minimums.tobytes())
        lists = candidates.pick(places.filled(_merged(queues, minimums)))
        disparities[p] = np.round(entry.summed_disparity(lists, k), DECIMALS)
        if not 0 < disparities[p] <= disparities[0]:
            break
    return min(disparities, key=disparities.__getitem__)


def _queues(candidates: Lists, classes: Combinations, k: int) -> Array:
    """Return the positions of each user's best k items of each class, padded with -1."""
    buckets = CandidateBuckets.of(candidates, classes.of_item, k)
    bucket = entry_rows(buckets.starts)
    queue, users = classes.of_item[buckets.items], entry_rows(buckets.user_offsets)
    queues = np.full((len(classes.table), candidates.n_users, k), -1)
    queues[queue[bucket], users[bucket], ranks_in_rows(buckets.starts)] = buckets.positions
    return queues


def _merged(queues: Array, minimums: Array) -> Array:
    picks = np.full(queues.shape[1:], -1)
    _merge(queues[OTHER], queues[PROTECTED], minimums, picks)
    return picks


@Kernel
def _merge(others: Array, protected: Array, minimums: Array, picks: Array) -> None:
    """Fill each slot with the better head of the two queues, unless a protected item is due."""
    for user in range(len(picks)):
        n_protected = 0
        for slot in range(picks.shape[1]):
            head, other = protected[user, n_protected], others[user, slot - n_protected]
            if head >= 0 and (n_protected < minimums[slot] or other < 0 or head < other):
                picks[user, slot] = head
                n_protected += 1
            else:
                picks[user, slot] = other


FAIR = Reranker(rerank, settings=Settings, needs=needs)
