"""Joint's optimisation problem, in arrays that its kernels can read.

Lists are held as *slots*: a users x k array that gives the bucket of each rank, padded with -1. A
bucket's first slot holds its best entry, its second slot the next best, and so on.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from moregin.core.combinations import Combinations, item_kinds
from moregin.core.compiled import Kernel
from moregin.core.constraints import Constraint, rank_weights
from moregin.core.types import Array, Lists, entry_rows, ranks_in_rows, start_offsets
from moregin.core.user_shares import UserShares
from moregin.rerank.candidate_buckets import CandidateBuckets
from moregin.rerank.joint.variables import Bounds, Variables
from moregin.rerank.scores import Scaling, scaled_scores

# The objective ignores order. Where exposure is constrained, this part of each score is weighted
# by its rank, so that better items stay on top unless exposure needs their place.
ORDER_WEIGHT = 0.25


class Items(NamedTuple):
    """The kinds of item, whose labels are the same in every constraint.

    Attributes:
        combinations: Each kind's combination of labels, as kinds x constraints.
        by_exposure: Whether each constraint measures exposure.
        category_offsets: Kind i has `categories[category_offsets[i]:category_offsets[i + 1]]`.
        categories: The kinds' categories. Without calibration there are none.
        fractions: An item of each kind counts this much for each of its categories.
        masks: Two kinds whose masks have no common bit have no common category.
        uncategorised: 1 for a kind whose items have no category, and otherwise 0.
    """

    combinations: Array
    by_exposure: Array
    category_offsets: Array
    categories: Array
    fractions: Array
    masks: Array
    uncategorised: Array
    n_categories: int


class Users(NamedTuple):
    """The users who have candidates.

    Attributes:
        lengths: The length of each list: k, or less if candidates are few.
        top_scores: The summed scaled score of each user's first k candidates.
        quotas: Two columns: the most items with a category that each list may have,
            and the most without. Under calibration they add up to its length.
        blocks: The blocks that each list counts in, as users x constraints.
        share_starts: With `share_stops`, this gives each user's cells in the next two arrays.
        share_stops: See `share_starts`.
        categories: The category of each cell.
        shares: The user's target share in each cell.
    """

    lengths: Array
    top_scores: Array
    quotas: Array
    blocks: Array
    share_starts: Array
    share_stops: Array
    categories: Array
    shares: Array

    @staticmethod
    def of(
        candidates: Lists,
        k: int,
        scaling: Scaling | float,
        quotas: Array | None,
        blocks: Array,
        shares: UserShares,
    ) -> "Users":
        """Describe users who each have a candidate. Without `quotas`, a list may have any items."""
        first, lengths = candidates.first_positions(k), np.minimum(candidates.lengths, k)
        values = scaled_scores(candidates, first[first >= 0], scaling)
        top_scores = np.add.reduceat(values, start_offsets(lengths)[:-1])
        quotas = lengths[:, None].repeat(2, axis=1) if quotas is None else quotas
        starts, stops = shares.offsets[shares.row_of_user], shares.offsets[shares.row_of_user + 1]
        cells = starts, stops, shares.categories, shares.values
        return Users(lengths, top_scores, quotas, blocks, *cells)

    def only(self, users: Array) -> "Users":
        """Return some of the users."""
        return Users._make([*(column[users] for column in self[:-2]), *self[-2:]])


class Buckets(NamedTuple):
    """The users' candidates, in a bucket for each kind of item.

    Attributes:
        user_offsets: User u owns the buckets `user_offsets[u]:user_offsets[u + 1]`.
        kinds: Each bucket's kind.
        starts: Bucket b holds the entries `starts[b]:stops[b]`, best first.
        stops: See `starts`.
        values: Each entry's scaled score.
        positions: Each entry's position among the candidates.
    """

    user_offsets: Array
    kinds: Array
    starts: Array
    stops: Array
    values: Array
    positions: Array

    @staticmethod
    def of(candidates: Lists, kind_of_item: Array, k: int, scaling: Scaling | float) -> "Buckets":
        """Scale the scores and fill the buckets. Every user must have a candidate."""
        found = CandidateBuckets.of(candidates, kind_of_item, k)
        values, starts = scaled_scores(candidates, found.positions, scaling), found.starts[:-1]
        kinds, stops = kind_of_item[found.items], found.starts[1:]
        return Buckets(found.user_offsets, kinds, starts, stops, values, found.positions)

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
    """The numbers that define the worth of a list.

    Attributes:
        weight: The weight of miscalibration.
        keep: A list must have this share of its user's `top_scores`.
        order_weight: The part of each score that is weighted by its rank.
        rank_weights: The exposure of each rank.
    """

    weight: float
    keep: float
    order_weight: float
    rank_weights: Array

    @property
    def beyond_any_swap(self) -> float:
        """A penalty that exceeds the gain of any one swap. Only a bound that is not met needs it."""
        return 2 * (1 + 2 * self.weight / len(self.rank_weights))

    @staticmethod
    def of(items: Items, k: int, weight: float, keep: float) -> "Objective":
        """Define the objective, without any term that these items have no use for."""
        order_weight = ORDER_WEIGHT if items.by_exposure.any() else 0.0
        weight = float(weight) if items.n_categories else 0.0
        return Objective(weight, float(keep), order_weight, rank_weights(k))


class Priced(NamedTuple):
    """All that a user's list is chosen by, with the penalty of an item in each cell."""

    items: Items
    users: Users
    buckets: Buckets
    objective: Objective
    first_cell: Array
    penalties: Array


def classify(
    constraints: Sequence[Constraint], n_items: int, uncategorised: Array | None
) -> tuple[Array, Items]:
    """Return each item's kind, and the kinds. A constraint on calibration must come last.

    Some constraint must tell the items that `uncategorised` marks from the others.
    """
    unlabelled = Combinations([], np.zeros(n_items, np.int32), np.zeros((1, 0), np.int32))
    calibrated = bool(constraints) and constraints[-1].measure == "calibration"
    categories = constraints[-1].labels if calibrated else unlabelled
    kind_of_item, combinations = item_kinds(
        [categories, *(constraint.labels for constraint in constraints)]
    )
    masks = np.bitwise_or.reduce((categories.table >= 0) << categories.table % 63, axis=1)
    marks = np.zeros(len(combinations), np.int8)
    if uncategorised is not None:
        marks[kind_of_item] = uncategorised
    return kind_of_item, Items(
        np.ascontiguousarray(combinations[:, 1:]),
        np.array([constraint.measure == "exposure" for constraint in constraints], np.bool_),
        start_offsets(categories.sizes[combinations[:, 0]]),
        categories.each_label(combinations[:, 0])[1],
        1 / np.maximum(categories.sizes, 1)[combinations[:, 0]],
        masks[combinations[:, 0]],
        marks,
        len(categories.names),
    )


@dataclass(frozen=True)
class Problem:
    """The constraints, the candidates and the objective of one run of Joint.

    Attributes:
        totals: For each variable, about this many items make a share of 1.
        effort: Branch and bound gets this part of its usual work.
    """

    variables: Variables
    items: Items
    users: Users
    buckets: Buckets
    objective: Objective
    totals: Array
    effort: float = 1.0

    @staticmethod
    def of(
        candidates: Lists,
        constraints: Sequence[Constraint],
        user_shares: UserShares,
        n_items: int,
        k: int,
        scaling: Scaling,
        uncategorised: Array | None = None,
        quotas: Array | None = None,
    ) -> "Problem":
        """Build the problem in which a list is worth its summed score.

        `quotas` limit how many of the items that `uncategorised` marks, and of the others, each
        list may have. They have a row for each user who has candidates.
        """
        kind_of_item, items = classify(constraints, n_items, uncategorised)
        variables, listed = Variables.of(constraints), np.flatnonzero(candidates.lengths)
        packed = replace(candidates, offsets=np.unique(candidates.offsets))
        users = Users.of(
            packed,
            k,
            scaling,
            quotas,
            variables.variable_blocks(listed),
            user_shares.of_users(listed),
        )
        original = candidates.head(k)
        totals = [
            np.append(constraint.counts(original, k).sum(axis=1), 0) for constraint in constraints
        ]
        return Problem(
            variables,
            items,
            users,
            Buckets.of(packed, kind_of_item, k, scaling),
            Objective.of(items, k, 0, 0),
            np.maximum(np.concatenate([[], *totals]), 1)[variables.block_of_variable],
        )

    def at(self, weight: float, keep: float) -> "Problem":
        """Return the problem with this weight of miscalibration, and this share of score to keep."""
        k = len(self.objective.rank_weights)
        return replace(self, objective=Objective.of(self.items, k, weight, keep))

    @cached_property
    def bounds(self) -> Bounds:
        """The targets with their tolerance, widened where whole items could miss them."""
        variables, (low, high) = self.variables, self.variables.targets
        tolerance = variables.by_variable(
            [constraint.tolerance for constraint in variables.constraints]
        )
        resolution = variables.by_variable(
            [constraint.resolution for constraint in variables.constraints]
        )
        # A floor or a cap alone stays where it is, however near to 1 or 0 it lies.
        two_sided = (low == high) | ((low > 0) & (high < 1))
        slack = np.maximum(tolerance, (resolution / self.totals - (high - low) / 2) * two_sided)
        return Bounds(low - slack, high + slack)

    @cached_property
    def exact(self) -> bool:
        """Tell whether no item has several categories, which makes a greedy list optimal."""
        return bool(np.diff(self.items.category_offsets).max() <= 1)

    @property
    def branches(self) -> bool:
        """Tell whether branch and bound improves the greedy lists. It cannot choose their order."""
        return not self.exact and not self.objective.order_weight

    @cached_property
    def amounts(self) -> Array:
        """What an item of each list counts in the categories' means, where all lists weigh alike."""
        return len(self.objective.rank_weights) / np.maximum(self.users.quotas[:, 0], 1)

    def tally(self, slots: Array) -> Array:
        """Count the items of some lists by cell, each with its weight in that cell's constraint."""
        (users, ranks), variables = np.nonzero(slots >= 0), self.variables
        kinds, tally = self.buckets.kinds[slots[users, ranks]], np.zeros(variables.first_cell[-1])
        weights = {
            "exposure": self.objective.rank_weights[ranks],
            "calibration": self.amounts[users],
        }
        for number, constraint in enumerate(variables.constraints):
            cells = variables.first_cell[self.users.blocks[users, number]]
            cells += self.items.combinations[kinds, number]
            tally += np.bincount(cells, weights.get(constraint.measure), len(tally))
        return tally

    def shares(self, counts: Array) -> Array:
        """Turn the variables' counts into shares."""
        return counts / np.maximum(self.variables.totals(counts), 1e-9)

    def disparities(self, counts: Array) -> Array:
        """Return how far each share lies beyond its bounds, with 0 in a block that has no users."""
        return self.bounds.disparities(self.shares(counts)) * self.has_users

    @cached_property
    def has_users(self) -> Array:
        """Whether any list counts in each variable's block."""
        n_blocks = self.variables.first_block[-1]
        return (
            np.bincount(self.users.blocks.ravel(), minlength=n_blocks)[
                self.variables.block_of_variable
            ]
            > 0
        )

    def sample(self, n_users: int) -> "Problem":
        """Return the problem of this many users, drawn with a fixed seed."""
        everyone = len(self.users.lengths)
        users = np.sort(np.random.default_rng(0).choice(everyone, n_users, replace=False))
        offsets = start_offsets(np.diff(self.buckets.user_offsets)[users])
        buckets = self.buckets.user_offsets[users][entry_rows(offsets)] + ranks_in_rows(offsets)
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
