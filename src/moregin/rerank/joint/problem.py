"""This module states Joint's optimisation problem, in arrays that its kernels can read.

Lists are held as *slots*: a users x k array that gives the bucket of each rank, padded with -1. A
bucket's first slot holds its best entry, its second slot the next best, and so on.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from moregin.combinations import Combinations, kinds_of
from moregin.compiled import Kernel
from moregin.constraints import Constraint, rank_weights
from moregin.core import Array, Lists, offsets_of, ranks_of, rows_of
from moregin.rerank.candidate_buckets import CandidateBuckets
from moregin.rerank.joint.variables import Bounds, Variables
from moregin.rerank.scores import Scaling, scaled_scores
from moregin.user_shares import UserShares

# The objective ignores order. Where exposure is constrained, this part of each score is weighted
# by its rank, so that better items stay on top unless exposure needs their place.
ORDER_WEIGHT = 0.25


class Items(NamedTuple):
    """This describes the kinds of item, whose labels are the same in every constraint.

    Attributes:
        combinations: This kinds x constraints array gives each kind's combination of labels.
        by_exposure: This tells for each constraint whether it measures exposure.
        category_offsets: Kind i has `categories[category_offsets[i]:category_offsets[i + 1]]`.
        categories: These are the kinds' categories. Without calibration there are none.
        fractions: An item of each kind counts this much for each of its categories.
        masks: Two kinds whose masks have no common bit have no common category.
        n_categories: This is the number of categories.
    """

    combinations: Array
    by_exposure: Array
    category_offsets: Array
    categories: Array
    fractions: Array
    masks: Array
    n_categories: int


class Users(NamedTuple):
    """This describes the users who have candidates.

    Attributes:
        lengths: This gives the length of each list: k, or less if candidates are few.
        top_scores: This gives the summed scaled score of each user's first k candidates.
        blocks: This users x constraints array gives the blocks that each list counts in.
        share_starts: With `share_stops`, this gives each user's cells in the next two arrays.
        share_stops: See `share_starts`.
        categories: This gives the category of each cell.
        shares: This gives the user's target share in each cell.
    """

    lengths: Array
    top_scores: Array
    blocks: Array
    share_starts: Array
    share_stops: Array
    categories: Array
    shares: Array

    @staticmethod
    def of(lengths: Array, top_scores: Array, blocks: Array, shares: UserShares) -> "Users":
        """Describe users who have these target shares."""
        starts, stops = shares.offsets[shares.row_of_user], shares.offsets[shares.row_of_user + 1]
        return Users(lengths, top_scores, blocks, starts, stops, shares.categories, shares.values)

    def only(self, users: Array) -> "Users":
        """Return some of the users."""
        return Users._make([*(column[users] for column in self[:-2]), *self[-2:]])


class Buckets(NamedTuple):
    """These are the users' candidates, in a bucket for each kind of item.

    Attributes:
        user_offsets: User u owns the buckets `user_offsets[u]:user_offsets[u + 1]`.
        kinds: This gives each bucket's kind.
        starts: Bucket b holds the entries `starts[b]:stops[b]`, best first.
        stops: See `starts`.
        first_values: These are copies of each bucket's first value, which save cache misses.
        values: This gives each entry's scaled score.
        positions: This gives each entry's position among the candidates.
    """

    user_offsets: Array
    kinds: Array
    starts: Array
    stops: Array
    first_values: Array
    values: Array
    positions: Array

    @staticmethod
    def of(candidates: Lists, kind_of_item: Array, k: int, scaling: Scaling) -> "Buckets":
        """Scale the scores and fill the buckets. Every user must have a candidate."""
        found = CandidateBuckets.of(candidates, kind_of_item, k)
        values, starts = scaled_scores(candidates, found.positions, scaling), found.starts[:-1]
        kinds, stops = kind_of_item[found.items], found.starts[1:]
        return Buckets(
            found.user_offsets, kinds, starts, stops, values[starts], values, found.positions
        )

    def only(self, buckets: Array, user_offsets: Array) -> "Buckets":
        """Return some of the buckets, given where each user's begin among them."""
        columns = (column[buckets] for column in self[1:-2])
        return Buckets._make([user_offsets, *columns, *self[-2:]])

    def entries_in(self, slots: Array) -> Array:
        """Return the entry in each slot, or -1."""
        entries = np.full(slots.shape, -1)
        _find_entries(self.starts, slots, entries)
        return entries


class Objective(NamedTuple):
    """This holds the numbers that define the worth of a list.

    Attributes:
        weight: This is the weight of miscalibration.
        keep: A list must have this share of its user's `top_scores`.
        order_weight: This part of each score is weighted by its rank.
        rank_weights: This gives the exposure of each rank.
    """

    weight: float
    keep: float
    order_weight: float
    rank_weights: Array

    @staticmethod
    def of(items: Items, k: int, weight: float, keep: float) -> "Objective":
        """Define the objective, without any term that these items have no use for."""
        order_weight = ORDER_WEIGHT if items.by_exposure.any() else 0.0
        weight = float(weight) if items.n_categories else 0.0
        return Objective(weight, float(keep), order_weight, rank_weights(k))


def classify(constraints: Sequence[Constraint], n_items: int) -> tuple[Array, Items]:
    """Return each item's kind, and the kinds. A constraint on calibration must come last."""
    unlabelled = Combinations([], np.zeros(n_items, np.int32), np.zeros((1, 0), np.int32))
    calibrated = bool(constraints) and constraints[-1].measure == "calibration"
    categories = constraints[-1].labels if calibrated else unlabelled
    kind_of_item, combinations = kinds_of([categories, *(one.labels for one in constraints)])
    masks = np.bitwise_or.reduce((categories.table >= 0) << categories.table % 63, axis=1)
    return kind_of_item, Items(
        np.ascontiguousarray(combinations[:, 1:]),
        np.array([one.measure == "exposure" for one in constraints], np.bool_),
        offsets_of(categories.sizes[combinations[:, 0]]),
        categories.each_label(combinations[:, 0])[1],
        1 / np.maximum(categories.sizes, 1)[combinations[:, 0]],
        masks[combinations[:, 0]],
        len(categories.names),
    )


@dataclass(frozen=True)
class Problem:
    """A problem holds the constraints, the candidates and the objective of one run of Joint.

    Attributes:
        variables: These are the constraints.
        items: These are the kinds of item.
        users: These are the users who have candidates.
        buckets: These are their candidates.
        objective: This defines the worth of a list.
        totals: For each variable, about this many items make a share of 1.
        concessions: These disparities are accepted.
    """

    variables: Variables
    items: Items
    users: Users
    buckets: Buckets
    objective: Objective
    totals: Array
    concessions: Array | float = 0.0

    @staticmethod
    def of(
        candidates: Lists,
        constraints: Sequence[Constraint],
        user_shares: UserShares,
        n_items: int,
        k: int,
        scaling: Scaling,
    ) -> "Problem":
        """Build the problem in which a list is worth its summed score."""
        variables, (kind_of_item, items) = Variables.of(constraints), classify(constraints, n_items)
        listed = np.flatnonzero(candidates.lengths)
        packed = replace(candidates, offsets=np.unique(candidates.offsets))
        first, lengths = packed.first_positions(k), np.minimum(packed.lengths, k)
        top_scores = np.add.reduceat(
            scaled_scores(packed, first[first >= 0], scaling), offsets_of(lengths)[:-1]
        )
        users = Users.of(
            lengths, top_scores, variables.blocks_of(listed), user_shares.of_users(listed)
        )
        original = candidates.head(k)
        totals = [np.append(one.counts(original, k).sum(axis=1), 0) for one in constraints]
        return Problem(
            variables,
            items,
            users,
            Buckets.of(packed, kind_of_item, k, scaling),
            Objective.of(items, k, 0, 0),
            np.maximum(np.concatenate([[], *totals]), 1)[variables.block_of],
        )

    def at(self, weight: float, keep: float) -> "Problem":
        """Return the problem with this weight of miscalibration, and this share of score to keep."""
        k = len(self.objective.rank_weights)
        return replace(self, objective=Objective.of(self.items, k, weight, keep))

    @cached_property
    def bounds(self) -> Bounds:
        """These are the targets with their tolerance, widened where whole items could miss them."""
        variables, (low, high) = self.variables, self.variables.targets
        tolerance = variables.by_variable([one.tolerance for one in variables.constraints])
        resolution = variables.by_variable([one.resolution for one in variables.constraints])
        # A floor or a cap alone stays where it is, however near to 1 or 0 it lies.
        two_sided = (low == high) | ((low > 0) & (high < 1))
        slack = np.maximum(tolerance, (resolution / self.totals - (high - low) / 2) * two_sided)
        return Bounds(low - slack, high + slack).widened(self.concessions)

    @cached_property
    def exact(self) -> bool:
        """Tell whether no item has several categories, which makes a greedy list optimal."""
        return bool(np.diff(self.items.category_offsets).max() <= 1)

    def shares(self, counts: Array) -> Array:
        """Turn the variables' counts into shares."""
        return counts / np.maximum(self.variables.totals(counts), 1e-9)

    def disparities(self, counts: Array) -> Array:
        """Return how far each share lies beyond its bounds, with 0 in a block that has no users."""
        return self.bounds.disparities(self.shares(counts)) * self.has_users

    @cached_property
    def has_users(self) -> Array:
        """This tells for each variable whether any list counts in its block."""
        n_blocks = self.variables.first_block[-1]
        return (
            np.bincount(self.users.blocks.ravel(), minlength=n_blocks)[self.variables.block_of] > 0
        )

    def sample(self, n_users: int) -> "Problem":
        """Return the problem of this many users, drawn with a fixed seed."""
        everyone = len(self.users.lengths)
        users = np.sort(np.random.default_rng(0).choice(everyone, n_users, replace=False))
        offsets = offsets_of(np.diff(self.buckets.user_offsets)[users])
        buckets = self.buckets.user_offsets[users][rows_of(offsets)] + ranks_of(offsets)
        return replace(
            self,
            users=self.users.only(users),
            buckets=self.buckets.only(buckets, offsets),
            totals=np.maximum(self.totals * n_users / everyone, 1),
        )


@Kernel
def _find_entries(starts: Array, slots: Array, entries: Array) -> None:
    for user in range(len(slots)):
        for rank in range(slots.shape[1]):
            bucket, earlier = slots[user, rank], 0
            for above in range(rank):
                earlier += slots[user, above] == bucket
            if bucket >= 0:
                entries[user, rank] = starts[bucket] + earlier
