"""Joint's problem, and how well given lists solve it.

Lists are a users x k block of shelf entries, padded with -1. A vector over the targets holds
the groups first and then the categories.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from moregin.core import Array, Lists
from moregin.rerank.shelves import Shelves
from moregin.targets import Targets


@dataclass(frozen=True)
class Outcome:
    objective: float
    gaps: Array  # share minus target
    group_counts: Array
    user_gaps: Array  # users x categories


@dataclass(frozen=True)
class Problem:
    targets: Targets
    shelves: Shelves
    values: Array  # each entry's score, scaled to 0..1 within its user's candidates
    items: Array  # each entry's item
    lengths: Array  # of each user's list
    k: int
    weight: float
    units: Array  # how many items make a share of 1, for each target
    grain: Array  # the nearest that a share is asked to come
    allowed: Array  # how far each share may lie from its target

    @staticmethod
    def of(
        candidates: Lists, targets: Targets, k: int, weight: float, tolerance: float
    ) -> "Problem":
        shelves = Shelves.by_both_labels(candidates, targets, k)
        listed, lengths = candidates.lengths > 0, np.minimum(candidates.lengths, k)
        entries = np.diff(shelves.starts[shelves.of_user])[listed]
        top = candidates.scores[candidates.offsets[:-1][listed]].astype(np.float64)
        bottom = candidates.scores[candidates.offsets[1:][listed] - 1].astype(np.float64)
        values = candidates.scores[shelves.positions] - np.repeat(bottom, entries)
        values /= np.repeat(np.where(top > bottom, top - bottom, 1), entries)

        groups = targets.groups
        group_units = lengths.sum() * (targets.set_shares @ groups.sizes)
        sizes = len(groups.names), len(targets.categories.names)
        units = np.repeat([group_units, listed.sum() * k], sizes)
        # Whole items come no nearer than half of one; with several categories each, less near.
        coarse = targets.categories.sizes.max() > 1
        grain = np.repeat([0.5, 2.0 if coarse else 0.5], sizes) / units
        allowed = np.maximum(tolerance, grain)
        items = candidates.items[shelves.positions]
        return Problem(targets, shelves, values, items, lengths, k, weight, units, grain, allowed)

    @cached_property
    def stock(self) -> tuple[Array, ...]:
        """The shelves as kernels take them. The first values lie together, for the cache's sake."""
        shelves, targets = self.shelves, self.targets
        labels = targets.groups.of_item[shelves.items], targets.categories.of_item[shelves.items]
        return (
            shelves.of_user,
            shelves.starts,
            *labels,
            self.values,
            self.values[shelves.starts[:-1]],
        )

    @property
    def n_groups(self) -> int:
        return len(self.targets.groups.names)

    @property
    def names(self) -> list[str]:
        groups, categories = self.targets.groups.names, self.targets.categories.names
        return [f"group {name!r}" for name in groups] + [
            f"category {name!r}" for name in categories
        ]

    @property
    def exact(self) -> bool:
        """Whether each item has one category, so that a greedy pick is a user's best list."""
        return bool(self.targets.categories.sizes.max() == 1)

    def outcome(self, entries: Array) -> Outcome:
        targets, listed = self.targets, self.lengths > 0
        taken = entries[entries >= 0]
        users, items = np.repeat(np.arange(len(entries)), self.lengths), self.items[taken]
        counts = targets.groups.tally(items) @ targets.groups.members
        user_gaps = targets.categories.user_shares(users, items, len(entries))
        user_gaps -= targets.user_shares
        user_gaps[~listed] = 0
        objective = self.values[taken].sum() - self.weight * np.abs(user_gaps).sum()
        gaps = counts / counts.sum() - targets.group_shares, user_gaps.sum(axis=0) / listed.sum()
        return Outcome(float(objective), np.concatenate(gaps), counts, user_gaps)

    def excess(self, outcome: Outcome) -> Array:
        """By how many items each target is missed, beyond what is allowed."""
        return np.maximum(np.abs(outcome.gaps) - self.allowed, 0) * self.units
