"""Each user's candidates, in buckets of items that have the same labels.

A re-ranker has no reason to take an item before a better one of the same bucket, so a bucket needs
only its best k. That leaves a few hundred of a thousand candidates, in a few dozen buckets.
"""

from dataclasses import dataclass

import numpy as np

from moregin.core.compiled import Kernel
from moregin.core.types import Array, Lists


@dataclass(frozen=True)
class CandidateBuckets:
    """The buckets of all users, in flat arrays that a kernel can read.

    An *entry* is a candidate that a bucket has kept. Re-rankers take each bucket's entries in
    order, and call the first entry that they have not taken the bucket's *head*.

    Attributes:
        user_offsets: User u owns buckets `user_offsets[u]:user_offsets[u + 1]`, in the order of
            their best candidates.
        starts: Bucket b holds entries `starts[b]:starts[b + 1]`, best first.
        positions: Each entry's position among the candidates.
        items: Each bucket's first item, from which the bucket's labels can be read.
    """

    user_offsets: Array
    starts: Array
    positions: Array
    items: Array

    @staticmethod
    def of(candidates: Lists, key_of_item: Array, k: int) -> "CandidateBuckets":
        """Put a user's candidates that have the same key in one bucket, and keep its best k."""
        user_offsets = np.zeros(candidates.n_users + 1, np.int64)
        starts = np.zeros(len(candidates.items) + 1, np.int32)
        positions = np.empty(len(candidates.items), np.int32)
        scratch = np.zeros((3, key_of_item.max() + 2), np.int32)
        lists = candidates.offsets, candidates.items
        _fill(*lists, key_of_item, k, user_offsets, starts, positions, scratch)
        starts = starts[: user_offsets[-1] + 1]
        positions = positions[: starts[-1]]
        return CandidateBuckets(
            user_offsets, starts, positions, candidates.items[positions[starts[:-1]]]
        )


@Kernel
def _fill(
    offsets: Array,
    items: Array,
    key_of_item: Array,
    k: int,
    user_offsets: Array,
    starts: Array,
    positions: Array,
    scratch: Array,
) -> None:
    """Fill `user_offsets`, `starts` and `positions` by a counting sort within each user."""
    counts, ends, keys, bucket = scratch[0], scratch[1], scratch[2], 0
    for user in range(len(offsets) - 1):
        n_keys = 0
        for position in range(offsets[user], offsets[user + 1]):
            keys[n_keys] = key = key_of_item[items[position]]
            n_keys += counts[key] == 0
            counts[key] += 1
        for key in keys[:n_keys]:
            counts[key] = min(counts[key], k)
            ends[key] = starts[bucket + 1] = starts[bucket] + counts[key]
            bucket += 1
        user_offsets[user + 1] = bucket
        for position in range(offsets[user], offsets[user + 1]):
            key = key_of_item[items[position]]
            if counts[key]:
                positions[ends[key] - counts[key]] = position
                counts[key] -= 1
