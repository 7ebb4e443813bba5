"""This module makes Joint's lists one at a time, and adjusts the dual variables after each.

Dual variables that were learned from some users miss their targets on others. So after every list,
each takes a subgradient step in proportion to that list's excess over its bound. For an exact
target, the excess of all lists so far is then the variable's change divided by the step, and stays
bounded while the lists grow in number.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from moregin.constraints import Constraint
from moregin.core import Array, Lists
from moregin.rerank.joint.dual import dual_limits
from moregin.rerank.joint.greedy import choose
from moregin.rerank.joint.problem import Buckets, Objective, Users, classify
from moregin.rerank.joint.variables import Bounds, Variables
from moregin.rerank.scores import Scaling, scaled_scores, warn_of_outliers
from moregin.user_shares import UserShares

STEP = 0.2  # A dual variable moves this much when a whole list is in excess.


@dataclass
class Online:
    """This holds all that Joint needs to make one more list. The last fields are its settings.

    Attributes:
        constraints: These are the constraints, with that on calibration last if there is one.
        user_shares: These are the users' target shares. One more user follows, who stands for
            any new one: they have the mean user's shares, and are in no group of users.
        duals: These are the dual variables, which change with every list.
        concessions: These disparities are accepted, where entries conflict.
        n_items: This is the number of items.
    """

    constraints: Sequence[Constraint]
    user_shares: UserShares
    duals: Array
    concessions: Array
    n_items: int
    k: int
    weight: float
    keep: float
    scores: Scaling

    def __post_init__(self) -> None:
        self._variables = variables = Variables.of(self.constraints)
        self._kind_of_item, self._items = classify(self.constraints, self.n_items)
        self._objective = Objective.of(self._items, self.k, self.weight, self.keep)
        self._limits = dual_limits(variables, self._items, self._objective)
        self._targets = variables.targets.widened(self.concessions)
        self._tolerances = variables.by_variable([one.tolerance for one in self.constraints])

    @property
    def calibrates(self) -> bool:
        """This tells whether a list depends on its user's category shares."""
        return bool(self._items.n_categories)

    def rerank(
        self, user: int, user_id: str, candidates: Lists, history: Array | None = None
    ) -> Array:
        """Return the positions of one user's list among their candidates, and adjust the duals.

        A `history` of items, unless it is empty, replaces the user's target shares.
        """
        if self.scores == "range":
            warn_of_outliers(candidates, [user_id], "Joint")
        variables, who = self._variables, np.array([user])
        shares = self.user_shares.of_users(who)
        if self.calibrates and history is not None and len(history):
            shares = UserShares.of(self.constraints[-1].labels, np.zeros_like(history), history, 1)
        lengths = np.minimum(candidates.lengths, self.k)
        top_scores = scaled_scores(candidates, np.arange(lengths[0]), self.scores).sum(
            keepdims=True
        )
        users = Users.of(lengths, top_scores, variables.blocks_of(who), shares)
        buckets = Buckets.of(candidates, self._kind_of_item, self.k, self.scores)
        bounds = self._bounds(users)
        penalties = variables.penalties(self.duals, bounds)
        choice = choose(
            self._items, users, buckets, self._objective, variables.first_cell, penalties
        )
        self._adjust(variables.counts(choice.tally), bounds)
        positions = buckets.positions[buckets.entries_in(choice.slots)[0, : lengths[0]]]
        return positions if self._objective.order_weight else np.sort(positions)

    def _bounds(self, users: Users) -> Bounds:
        """Return the bounds for one list. The categories' follow whoever is served, not the sample."""
        low, high = (bound.copy() for bound in self._targets)
        if self.calibrates:
            first, stop = self._variables.block_offsets[-3:-1]
            cells = slice(users.share_starts[0], users.share_stops[0])
            low[first:stop] = 0
            low[first + users.categories[cells]] = users.shares[cells]
            high[first:stop] = low[first:stop]
        return Bounds(low - self._tolerances, high + self._tolerances)

    def _adjust(self, counts: Array, bounds: Bounds) -> None:
        step, totals = STEP / self.k, self._variables.totals(counts)
        over = np.maximum(self.duals + step * (counts - bounds.high * totals), 0)
        under = np.minimum(self.duals + step * (counts - bounds.low * totals), 0)
        self.duals = np.minimum(over, self._limits) + np.maximum(under, -self._limits)
