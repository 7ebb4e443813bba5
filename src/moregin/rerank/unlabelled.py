"""The rule for items that have no label of the attribute that a re-ranker acts on.

They count for no share, so a method could meet its aim by listing them, or purge them as useless.
Instead, those among a user's first k stay, no others come in, and the method fills the other places.
"""

from dataclasses import dataclass

import numpy as np

from moregin.core.combinations import Combinations
from moregin.core.types import Array, Lists
from moregin.rerank.candidate_buckets import CandidateBuckets


@dataclass(frozen=True)
class Places:
    """The k places of each user's list.

    Attributes:
        first: The positions of each user's first k candidates, padded with -1.
        kept: Whether the unlabelled item in each place stays.
    """

    first: Array
    kept: Array

    @staticmethod
    def of(candidates: Lists, labels: Combinations, k: int) -> "Places":
        """Keep each place whose item has no label."""
        first = candidates.first_positions(k)
        return Places(first, (first >= 0) & ~has_label(labels, candidates.items[first]))

    @property
    def open(self) -> Array:
        """Whether each place is for the method to fill."""
        return (self.first >= 0) & ~self.kept

    def with_one_open(self) -> "Places":
        """Open the last place of each list that has none open, since it could not be calibrated."""
        is_last = np.arange(self.first.shape[1]) == self.kept.sum(axis=1, keepdims=True) - 1
        return Places(self.first, self.kept & ~(is_last & ~self.open.any(axis=1, keepdims=True)))

    def filled(self, picks: Array) -> Array:
        """Put each user's picks into their open places, in order. Where picks run out, items stay."""
        is_open = self.open
        picked = np.take_along_axis(picks, is_open.cumsum(axis=1) - 1, axis=1)
        return np.where(is_open & (picked >= 0), picked, self.first)


def has_label(labels: Combinations, items: Array) -> Array:
    """Tell for each of these items whether it has any label."""
    return (labels.sizes > 0)[labels.of_item][items]


def labelled_heads(buckets: CandidateBuckets, labels: Combinations) -> Array:
    """Return each bucket's first entry. A bucket of unlabelled items starts out exhausted."""
    return np.where(has_label(labels, buckets.items), buckets.starts[:-1], buckets.starts[1:])
