"""This module computes the shares that lists should meet.

Each group has a target share of all lists together, and each category has a target share of each
user's list. The entries of `fairness` add constraints of their own.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from moregin.combinations import Combinations
from moregin.constraints import Constraint
from moregin.core import Array, Dataset, Interactions
from moregin.errors import InputError, quoted
from moregin.fairness import (
    Entry,
    GroupTargets,
    constraints_of,
    counted_items,
    entries_of,
    target_shares,
)
from moregin.user_shares import UserShares

CATEGORY_COUNTINGS = ("first", "split")


@dataclass(frozen=True)
class Targets:
    """These are the shares that re-rankers aim for and that metrics compare with.

    Attributes:
        groups: These are the items' combinations of groups.
        categories: These are the items' combinations of categories.
        group_shares: This is each group's target share of all lists, the paper's R.
        set_shares: This is a share for each combination of groups. Together they give R, as nearly
            as the combinations allow.
        entries: These are the entries of `fairness`, the most important first.
        fairness: There is a constraint for each entry. The default one has none without groups.
        train: These ratings give each user's target shares.
        n_users: This is the number of users.
    """

    groups: Combinations
    categories: Combinations
    group_shares: Array
    set_shares: Array
    entries: tuple[Entry, ...]
    fairness: tuple[Constraint, ...]
    train: Interactions
    n_users: int

    @cached_property
    def user_shares(self) -> UserShares:
        """These are the paper's P. A user without training ratings gets the mean user's shares."""
        own = UserShares.of(self.categories, self.train.users, self.train.items, self.n_users)
        return own.with_mean_for_others()

    @property
    def on_groups(self) -> Constraint:
        """This is the constraint that the groups' visibility equals R."""
        return Constraint("groups", self.groups, self.group_shares, self.group_shares)

    @property
    def fairness_is_stated(self) -> bool:
        """This tells whether `fairness` is anything but its default, the one entry `on_groups`."""
        return [entry.same_as(self.on_groups) for entry in self.fairness] != [True]

    def on_categories(self, users: Array) -> Constraint:
        """Return the constraint that the mean shares of some users' lists equal the mean of their P."""
        mean = self.user_shares.mean(users, len(self.categories.names))
        return Constraint("categories", self.categories, mean, mean, "calibration")


def targets_of(
    dataset: Dataset,
    group_targets: GroupTargets = "training",
    category_counting: str = "first",
    fairness: Any = None,
) -> Targets:
    """Compute the targets from the training ratings and the catalogue, never the test set."""
    if category_counting not in CATEGORY_COUNTINGS:
        raise InputError(
            f"category_counting: {category_counting!r} is not one of {quoted(CATEGORY_COUNTINGS)}"
        )
    groups, entries = Combinations.of(dataset.groups), tuple(entries_of(fairness))
    shares, set_shares = _group_shares(groups, dataset, group_targets)
    constrained = entries if groups.names or fairness is not None else ()
    return Targets(
        groups,
        Combinations.of(dataset.categories, first_only=category_counting == "first"),
        shares,
        set_shares,
        entries,
        tuple(constraints_of(constrained, dataset, group_targets)),
        dataset.train,
        len(dataset.user_ids),
    )


def _group_shares(
    groups: Combinations, dataset: Dataset, group_targets: GroupTargets
) -> tuple[Array, Array]:
    """Return the target share of each group, and of each combination of groups."""
    if not groups.names:
        return np.zeros(0), np.ones(1)
    shares = target_shares(groups, dataset, group_targets, "group_targets")
    tally = groups.tally(counted_items(dataset, group_targets))
    counted = isinstance(group_targets, str) and group_targets != "equal"
    return shares, tally / tally.sum() if counted else _fit_sets(groups, tally, shares)


def _fit_sets(groups: Combinations, tally: Array, wanted: Array) -> Array:
    """Rescale the sets' training shares until they give the wanted group shares.

    This is Darroch and Ratcliff's iterative scaling. If the catalogue's sets cannot give those
    shares, the last iteration's result is returned.
    """
    tiny = 1e-15
    fitted = tally + 0.5  # This lets a set without ratings grow.
    exponents = groups.members / groups.sizes[:, None]
    for _ in range(10_000):
        fitted /= fitted.sum()
        counts = fitted @ groups.members
        shares = counts / counts.sum()
        if np.abs(shares - wanted).sum() < 1e-10:
            break
        fitted *= np.exp(exponents @ np.log((wanted + tiny) / (shares + tiny)))
    return fitted / fitted.sum()
