"""This module computes the shares that lists should meet.

Each group has a target share of all lists together, and each category has a target share of each
user's list.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from moregin.core import Array, Dataset, Labels, Lists
from moregin.errors import InputError, quoted

GroupTargets = str | Mapping[str, float]
CATEGORY_COUNTINGS = ("first", "split")
NAMED_TARGETS = ("training", "catalogue", "equal")


@dataclass(frozen=True)
class Combinations:
    """This classifies items by their set of labels, such as "Europe and North America".

    Attributes:
        names: These are the names of the single labels.
        of_item: This is the combination of each item.
        members: This combinations x labels matrix is 1 where the label is in the combination.
    """

    names: list[str]
    of_item: Array
    members: Array

    @staticmethod
    def of(labels: Labels, first_only: bool = False) -> "Combinations":
        """Find the combinations that occur. With `first_only`, an item keeps its first label."""
        item_labels = [
            tuple(sorted(codes[:1] if first_only else codes)) for codes in labels.of_each_item()
        ]
        index = {codes: number for number, codes in enumerate(sorted(set(item_labels)))}
        members = np.zeros((len(index), len(labels.names)))
        for codes, number in index.items():
            members[number, list(codes)] = 1
        of_item = np.array([index[codes] for codes in item_labels], dtype=np.int32)
        return Combinations(labels.names, of_item, members)

    @cached_property
    def sizes(self) -> Array:
        """This is the number of labels in each combination."""
        return self.members.sum(axis=1)

    @cached_property
    def table(self) -> Array:
        """This has a row of label codes for each combination, padded with -1."""
        labels = np.argsort(-self.members, axis=1, kind="stable")[:, : int(self.sizes.max())]
        present = np.take_along_axis(self.members, labels, axis=1) > 0
        return np.ascontiguousarray(np.where(present, labels, -1))

    def tally(self, items: Array, weights: Array | None = None) -> Array:
        """Count how often each combination occurs among these items, or sum their `weights`."""
        return np.bincount(self.of_item[items], weights, len(self.members)).astype(np.float64)

    def shares(self, tally: Array) -> Array:
        """Turn a tally into label shares. An item counts once for each of its labels."""
        counts = tally @ self.members
        return counts / counts.sum()

    def user_shares(self, users: Array, items: Array, n_users: int) -> Array:
        """Return a users x labels matrix of each label's share of each user's items.

        An item with n labels counts 1/n for each. A user without items gets a row of zeros.
        """
        n_labels, combinations = len(self.names), self.of_item[items]
        weights = 1 / self.sizes
        counts = np.zeros(n_users * n_labels)
        for column in self.table.T:
            present = column[combinations] >= 0
            cells = users[present].astype(np.int64) * n_labels + column[combinations[present]]
            counts += np.bincount(cells, weights[combinations[present]], len(counts))
        totals = np.maximum(np.bincount(users, minlength=n_users), 1)
        return counts.reshape(n_users, n_labels) / totals[:, None]

    def list_shares(self, lists: Lists) -> Array:
        """Return each label's share of each user's list, counted as in `user_shares`."""
        return self.user_shares(lists.users, lists.items, lists.n_users)


@dataclass(frozen=True)
class Targets:
    """These are the shares that re-rankers aim for and that metrics compare with.

    Attributes:
        groups: These are the items' combinations of groups.
        categories: These are the items' combinations of categories.
        group_shares: This is each group's target share of all lists, the paper's R.
        set_shares: This is a share for each combination of groups. Together they give R, as nearly
            as the combinations allow.
        user_shares: This users x categories matrix holds each user's target shares, the paper's P.
    """

    groups: Combinations
    categories: Combinations
    group_shares: Array
    set_shares: Array
    user_shares: Array


def targets_of(
    dataset: Dataset, group_targets: GroupTargets = "training", category_counting: str = "first"
) -> Targets:
    """Compute the targets from the training ratings and the catalogue, never the test set.

    A user without training ratings gets the average user's category shares.
    """
    if category_counting not in CATEGORY_COUNTINGS:
        raise InputError(
            f"category_counting: {category_counting!r} is not one of {quoted(CATEGORY_COUNTINGS)}"
        )
    if hasattr(group_targets, "items"):  # A mapping or a pandas series may have non-text keys.
        group_targets = {str(name): share for name, share in group_targets.items()}
    train, n_users = dataset.train, len(dataset.user_ids)
    groups = Combinations.of(dataset.groups)
    categories = Combinations.of(dataset.categories, first_only=category_counting == "first")

    user_shares = categories.user_shares(train.users, train.items, n_users)
    known = np.bincount(train.users, minlength=n_users) > 0
    user_shares[~known] = user_shares[known].mean(axis=0)

    counted = np.arange(len(dataset.item_ids)) if group_targets == "catalogue" else train.items
    tally = groups.tally(counted)
    if group_targets in ("training", "catalogue"):
        return Targets(groups, categories, groups.shares(tally), tally / tally.sum(), user_shares)
    shares = _stated_shares(group_targets, groups.names)
    return Targets(groups, categories, shares, _fit_sets(groups, tally, shares), user_shares)


def _stated_shares(stated: GroupTargets, names: list[str]) -> Array:
    """Return equal shares, or the checked shares of a mapping, in the order of `names`."""
    if stated == "equal":
        return np.full(len(names), 1 / len(names))
    if not isinstance(stated, Mapping):
        raise InputError(
            f"group_targets: {stated!r} is not one of {quoted(NAMED_TARGETS)} or a share per group"
        )
    if unknown := [name for name in stated if name not in names]:
        raise InputError(
            f"group_targets: no item is in {quoted(unknown)}; there are {quoted(names)}"
        )
    if missing := [name for name in names if name not in stated]:
        raise InputError(f"group_targets: give a share, 0 if need be, for {quoted(missing)} too")
    try:
        shares = np.array([stated[name] for name in names], dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"group_targets: {quoted(stated.values())} are not all numbers") from None
    if (shares < 0).any() or not math.isclose(shares.sum(), 1, abs_tol=0.0101):
        raise InputError(
            f"group_targets: shares must be at least 0 and sum to 1; these sum to {shares.sum():g}"
        )
    return shares / shares.sum()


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
        shares = groups.shares(fitted)
        if np.abs(shares - wanted).sum() < 1e-10:
            break
        fitted *= np.exp(exponents @ np.log((wanted + tiny) / (shares + tiny)))
    return fitted / fitted.sum()
