"""This module states Joint's optimisation problem, and measures how well lists solve it.

Lists are a users x k array of bucket entries, padded with -1. There is one constraint for each
group and each category, and a vector over the constraints holds the groups first. A *disparity* is
a share minus its target, and a *violation* is the part of it that lies beyond the tolerance.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from moregin.core import Array, Lists
from moregin.rerank.candidate_buckets import CandidateBuckets
from moregin.targets import Targets


@dataclass(frozen=True)
class Outcome:
    """An outcome holds what one choice of lists achieves.

    Attributes:
        objective: This is the summed scaled score, minus weight x the summed miscalibration.
        disparities: This gives each constraint's share minus its target.
        group_counts: This gives the number of listed items in each group.
        user_disparities: This users x categories array gives each list's share minus its user's.
    """

    objective: float
    disparities: Array
    group_counts: Array
    user_disparities: Array


@dataclass(frozen=True)
class Problem:
    """A problem holds the candidates, the objective and the constraints of one run of Joint.

    Attributes:
        targets: These are the shares that the lists should meet.
        buckets: These hold each user's candidates, by combination of categories and set of groups.
        values: This gives each entry's score, scaled to 0..1 within its user's candidates.
        items: This gives each entry's item.
        lengths: This gives the length of each user's list: k, or less if candidates are few.
        k: This is the length of a full list.
        weight: This is the weight of miscalibration in the objective.
        items_per_share: For each constraint, this many items make a share of 1.
        resolution: This gives the smallest tolerance that each constraint can be held to.
        tolerances: This gives how far each share may lie from its target.
    """

    targets: Targets
    buckets: CandidateBuckets
    values: Array
    items: Array
    lengths: Array
    k: int
    weight: float
    items_per_share: Array
    resolution: Array
    tolerances: Array

    @staticmethod
    def of(
        candidates: Lists, targets: Targets, k: int, weight: float, tolerance: float
    ) -> "Problem":
        """Build the problem, raising `tolerance` wherever it is below the resolution."""
        buckets = CandidateBuckets.by_both_labels(candidates, targets, k)
        listed, lengths = candidates.lengths > 0, np.minimum(candidates.lengths, k)
        entries = np.diff(buckets.starts[buckets.user_offsets])[listed]
        top = candidates.scores[candidates.offsets[:-1][listed]].astype(np.float64)
        bottom = candidates.scores[candidates.offsets[1:][listed] - 1].astype(np.float64)
        values = candidates.scores[buckets.positions] - np.repeat(bottom, entries)
        values /= np.repeat(np.where(top > bottom, top - bottom, 1), entries)

        groups = targets.groups
        group_units = lengths.sum() * (targets.set_shares @ groups.sizes)
        sizes = len(groups.names), len(targets.categories.names)
        items_per_share = np.repeat([group_units, listed.sum() * k], sizes)
        # Items are whole, so a count can miss its target by half an item. Items with several
        # categories move several counts at once, and need a wider margin.
        overlapping = targets.categories.sizes.max() > 1
        resolution = np.repeat([0.5, 2.0 if overlapping else 0.5], sizes) / items_per_share
        tolerances = np.maximum(tolerance, resolution)
        items = candidates.items[buckets.positions]
        return Problem(
            targets,
            buckets,
            values,
            items,
            lengths,
            k,
            weight,
            items_per_share,
            resolution,
            tolerances,
        )

    @cached_property
    def bucket_arrays(self) -> tuple[Array, ...]:
        """Return the buckets as a tuple of arrays that a kernel can take.

        They are the user offsets, the bucket starts, each bucket's set of groups and combination of
        categories, each entry's value, and each bucket's first value. The first values are copied
        together because that saves cache misses.
        """
        buckets, targets = self.buckets, self.targets
        labels = targets.groups.of_item[buckets.items], targets.categories.of_item[buckets.items]
        return (
            buckets.user_offsets,
            buckets.starts,
            *labels,
            self.values,
            self.values[buckets.starts[:-1]],
        )

    @property
    def n_groups(self) -> int:
        """Return the number of groups, which is also the index of the first category."""
        return len(self.targets.groups.names)

    @property
    def names(self) -> list[str]:
        """Return the name of each constraint, as a warning gives it."""
        groups, categories = self.targets.groups.names, self.targets.categories.names
        return [f"group {name!r}" for name in groups] + [
            f"category {name!r}" for name in categories
        ]

    @property
    def exact(self) -> bool:
        """Tell whether each item has one category, which makes a greedy list optimal."""
        return bool(self.targets.categories.sizes.max() == 1)

    def outcome(self, entries: Array) -> Outcome:
        """Compute the objective and the disparities of these lists."""
        targets, listed = self.targets, self.lengths > 0
        taken = entries[entries >= 0]
        users, items = np.repeat(np.arange(len(entries)), self.lengths), self.items[taken]
        counts = targets.groups.tally(items) @ targets.groups.members
        user_disparities = targets.categories.user_shares(users, items, len(entries))
        user_disparities -= targets.user_shares
        user_disparities[~listed] = 0
        objective = self.values[taken].sum() - self.weight * np.abs(user_disparities).sum()
        disparities = (
            counts / counts.sum() - targets.group_shares,
            user_disparities.sum(axis=0) / listed.sum(),
        )
        return Outcome(float(objective), np.concatenate(disparities), counts, user_disparities)

    def violations(self, outcome: Outcome) -> Array:
        """Return by how many items each constraint is violated, beyond its tolerance."""
        return np.maximum(np.abs(outcome.disparities) - self.tolerances, 0) * self.items_per_share
