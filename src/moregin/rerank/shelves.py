"""Each user's candidates, sorted onto shelves of items that have the same labels.

A re-ranker has no reason to take an item before a better one on its shelf, so a shelf needs
only its best k. That leaves a few hundred of a thousand candidates, on a few dozen shelves.
"""

from dataclasses import dataclass

import numpy as np

from moregin.compiled import Kernel
from moregin.core import Array, Lists
from moregin.targets import Targets


@dataclass(frozen=True)
class Shelves:
    of_user: Array  # user u owns shelves of_user[u]:of_user[u + 1], in order of kind
    starts: Array  # shelf s holds entries starts[s]:starts[s + 1], best first
    positions: Array  # of each entry among the candidates
    items: Array  # the first on each shelf, which stands for its labels

    @staticmethod
    def of(candidates: Lists, kind_of_item: Array, k: int) -> "Shelves":
        of_user = np.zeros(candidates.n_users + 1, np.int64)
        starts = np.zeros(len(candidates.items) + 1, np.int64)
        positions = np.empty(len(candidates.items), np.int64)
        counts, ends = np.zeros((2, kind_of_item.max() + 1), np.int64)
        lists = candidates.offsets, candidates.items
        _fill(*lists, kind_of_item.astype(np.int32), k, of_user, starts, positions, counts, ends)
        starts = starts[: of_user[-1] + 1]
        positions = positions[: starts[-1]]
        return Shelves(of_user, starts, positions, candidates.items[positions[starts[:-1]]])

    @staticmethod
    def by_both_labels(candidates: Lists, targets: Targets, k: int) -> "Shelves":
        """A shelf for each set of groups within each combination of categories."""
        pairs = targets.categories.of_item.astype(np.int64) << 32 | targets.groups.of_item
        return Shelves.of(candidates, np.unique(pairs, return_inverse=True)[1], k)


@Kernel
def _fill(
    offsets: Array,
    items: Array,
    kind_of_item: Array,
    k: int,
    of_user: Array,
    starts: Array,
    positions: Array,
    counts: Array,
    ends: Array,
) -> None:
    shelf = 0
    for user in range(len(offsets) - 1):
        for position in range(offsets[user], offsets[user + 1]):
            counts[kind_of_item[items[position]]] += 1
        for kind in range(len(counts)):
            if counts[kind]:
                counts[kind] = min(counts[kind], k)
                ends[kind] = starts[shelf + 1] = starts[shelf] + counts[kind]
                shelf += 1
        of_user[user + 1] = shelf
        for position in range(offsets[user], offsets[user + 1]):
            kind = kind_of_item[items[position]]
            if counts[kind]:
                positions[ends[kind] - counts[kind]] = position
                counts[kind] -= 1
