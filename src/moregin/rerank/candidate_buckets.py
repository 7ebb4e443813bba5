"""This module sorts each user's candidates into buckets of items that have the same labels.

A re-ranker has no reason to take an item before a better one of the same bucket, so a bucket needs
only its best k. That leaves a few hundred of a thousand candidates, in a few dozen buckets.
"""

from dataclasses import dataclass

import numpy as np

from moregin.compiled import Kernel
from moregin.core import Array, Lists
from moregin.targets import Targets


@dataclass(frozen=True)
class CandidateBuckets:
    """This class holds the buckets of all users, in flat arrays that a kernel can read.

    An *entry* is a candidate that a bucket has kept. Re-rankers take each bucket's entries in
    order, and call the first entry that they have not taken the bucket's *head*.

    Attributes:
        user_offsets: User u owns buckets `user_offsets[u]:user_offsets[u + 1]`, in order of key.
        starts: Bucket b holds entries `starts[b]:starts[b + 1]`, best first.
        positions: This gives each entry's position among the candidates.
        items: This gives each bucket's first item, from which the bucket's labels can be read.
    """

    user_offsets: Array
    starts: Array
    positions: Array
    items: Array

    @staticmethod
    def of(candidates: Lists, key_of_item: Array, k: int) -> "CandidateBuckets":
        """Put a user's candidates that have the same key in one bucket, and keep its best k."""
        user_offsets = np.zeros(candidates.n_users + 1, np.int64)
        starts = np.zeros(len(candidates.items) + 1, np.int64)
        positions = np.empty(len(candidates.items), np.int64)
        counts, ends = np.zeros((2, key_of_item.max() + 1), np.int64)
        lists = candidates.offsets, candidates.items
        _fill(
            *lists, key_of_item.astype(np.int32), k, user_offsets, starts, positions, counts, ends
        )
        starts = starts[: user_offsets[-1] + 1]
        positions = positions[: starts[-1]]
        return CandidateBuckets(
            user_offsets, starts, positions, candidates.items[positions[starts[:-1]]]
        )

    @staticmethod
    def by_both_labels(candidates: Lists, targets: Targets, k: int) -> "CandidateBuckets":
        """Make a bucket for each set of groups within each combination of categories."""
        pairs = targets.categories.of_item.astype(np.int64) << 32 | targets.groups.of_item
        return CandidateBuckets.of(candidates, np.unique(pairs, return_inverse=True)[1], k)


@Kernel
def _fill(
    offsets: Array,
    items: Array,
    key_of_item: Array,
    k: int,
    user_offsets: Array,
    starts: Array,
    positions: Array,
    counts: Array,
    ends: Array,
) -> None:
    """Fill `user_offsets`, `starts` and `positions` by a counting sort within each user.

    `counts` and `ends` are scratch space with one element for each key; `counts` must start at 0.
    """
    bucket = 0
    for user in range(len(offsets) - 1):
        for position in range(offsets[user], offsets[user + 1]):
            counts[key_of_item[items[position]]] += 1
        for key in range(len(counts)):
            if counts[key]:
                counts[key] = min(counts[key], k)
                ends[key] = starts[bucket + 1] = starts[bucket] + counts[key]
                bucket += 1
        user_offsets[user + 1] = bucket
        for position in range(offsets[user], offsets[user + 1]):
            key = key_of_item[items[position]]
            if counts[key]:
                positions[ends[key] - counts[key]] = position
                counts[key] -= 1
