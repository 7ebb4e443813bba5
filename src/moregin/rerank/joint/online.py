"""Joint's lists made one at a time, with the dual variables adjusted after each."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from moregin.core.constraints import Constraint
from moregin.core.recency import recency_weights
from moregin.core.types import Array, Lists
from moregin.core.user_shares import UserShares
from moregin.rerank.joint.greedy import choose
from moregin.rerank.joint.ledger import Ledger, Limits
from moregin.rerank.joint.problem import Buckets, Objective, Priced, Users, classify
from moregin.rerank.joint.quotas import open_quotas
from moregin.rerank.joint.variables import Bounds, Variables
from moregin.rerank.scores import Scaling, without_masked

log = logging.getLogger(__name__)

SHARE_COLUMNS = ["entry", "users", "label", "share", "at_least", "at_most", "out_of"]


@dataclass
class Online:
    """All that Joint needs to make one more list. Its settings are among the fields.

    Attributes:
        constraints: The constraints, with that on calibration last if there is one.
        user_shares: The users' target shares. One more user follows, who stands for
            any new one: they have the mean user's shares, and are in no group of users.
        ledger: The dual variables, and all else that changes with every list.
        scores: The scaling. A `shared` one is held as the sample's mean range.
        uncategorised: A mask of the items without a category, if calibration meets any.
        planner: Its list, made without calibration, says how many of those a list has.
        profile_half_life: An item's weight in a history halves every so many items back.
    """

    constraints: Sequence[Constraint]
    user_shares: UserShares
    ledger: Ledger
    n_items: int
    k: int
    weight: float
    keep: float
    scores: Scaling | float
    uncategorised: Array | None = None
    planner: "Online | None" = None
    profile_half_life: float | None = None

    def __post_init__(self) -> None:
        self._variables = variables = Variables.of(self.constraints)
        self._kind_of_item, self._items = classify(
            self.constraints, self.n_items, self.uncategorised
        )
        self.objective = Objective.of(self._items, self.k, self.weight, self.keep)
        self._tolerances = variables.by_variable(
            [constraint.tolerance for constraint in self.constraints]
        )
        self.limits = Limits.of(variables, self.objective.beyond_any_swap)
        self._unwarned = variables.on_entries & (self.limits.pinned == 0)
        # A list of nothing brings the dual variables within the limits.
        self._adjust(np.zeros(len(variables)), variables.targets)

    @property
    def calibrates(self) -> bool:
        """Whether a list depends on its user's category shares."""
        return bool(self._items.n_categories)

    def rerank(self, user: int, candidates: Lists, history: Array | None = None) -> Array:
        """Return the positions of one user's list among their candidates, and adjust the duals.

        A `history` of items, oldest first, replaces the user's target shares if any has a category.
        """
        candidates = without_masked(candidates, self.k)
        variables, who = self._variables, np.array([user])
        shares = self.user_shares.of_users(who)
        if self.calibrates and history is not None:
            back, half_life = np.arange(len(history))[::-1], self.profile_half_life
            weights = recency_weights(back, half_life) if half_life else None
            from_history = UserShares.of(
                self.constraints[-1].labels, np.zeros_like(history), history, 1, weights
            )
            shares = from_history if len(from_history.values) else shares
        users = Users.of(
            candidates, self.k, self.scores, None, variables.variable_blocks(who), shares
        )
        buckets = Buckets.of(candidates, self._kind_of_item, self.k, self.scores)
        if self.uncategorised is not None:
            if self.planner:
                planned = candidates.items[self.planner.rerank(user, candidates)]
                quotas = np.bincount(self.uncategorised[planned], minlength=2)[None]
            else:
                quotas = open_quotas(self._items, users, buckets, self.keep)
            users = users._replace(quotas=quotas)
        bounds = self._bounds(users, candidates)
        penalties = variables.penalties(self.ledger.duals, bounds)
        choice = choose(
            Priced(self._items, users, buckets, self.objective, variables.first_cell, penalties)
        )
        self._adjust(variables.counts(choice.tally), bounds)
        positions = buckets.positions[buckets.entries_in(choice.slots)[0, : users.lengths[0]]]
        return positions if self.objective.order_weight else np.sort(positions)

    def _bounds(self, users: Users, candidates: Lists) -> Bounds:
        """Return the bounds for one list.

        Those on categories and on labelled items follow whoever is served, and not the sample.
        """
        low, high = (bound.copy() for bound in self._variables.targets)
        for number, (floor, block) in enumerate(
            zip(self.constraints, users.blocks[0], strict=True)
        ):
            if floor.auxiliary and block + 1 < self._variables.first_block[number + 1]:
                has_label = floor.labels.of_item[candidates.items[: self.k]]
                ranked = floor.measure == "exposure"
                weights = self.objective.rank_weights[: len(has_label)] if ranked else None
                labelled = self._variables.block_offsets[block] + 1
                low[labelled] = np.average(has_label, weights=weights)
        if self.calibrates:
            first, stop = self._variables.block_offsets[-3:-1]
            cells = slice(users.share_starts[0], users.share_stops[0])
            low[first:stop] = 0
            low[first + users.categories[cells]] = users.shares[cells]
            high[first:stop] = low[first:stop]
        return Bounds(low - self._tolerances, high + self._tolerances)

    def _adjust(self, counts: Array, bounds: Bounds) -> None:
        self.ledger.enter(counts, self._variables.totals(counts), bounds, self.k, self.limits)
        if (behind := self.ledger.is_far_behind & self._unwarned).any():
            self._unwarned &= ~behind
            places = map(self._variables.place, np.flatnonzero(behind)[:3])
            names = [constraint.label_name(*where) for constraint, *where in places]
            log.warning(
                f"The served lists have fallen far from the bounds of {', '.join(names)}, for lack "
                "of fitting candidates or against an earlier entry. `shares()` has the figures"
            )

    def shares(self) -> list[tuple[Any, ...]]:
        """Return a row of `SHARE_COLUMNS` for each share that is bounded and has had a list."""
        totals, rows = self._variables.totals(self.ledger.served[0]), []
        for at in np.flatnonzero(totals).tolist():
            constraint, user_group, label = self._variables.place(at)
            if not constraint.auxiliary and user_group < len(constraint.user_groups):
                names = constraint.user_groups[user_group], constraint.labels.names[label]
                shares = np.clip(self.ledger.served[:, at] / totals[at], 0, 1)
                rows.append((constraint.name, *names, *shares, totals[at]))
        return rows
