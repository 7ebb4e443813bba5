"""The shares that lists should meet: of groups over all users, of categories for each user."""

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
    """Items by their set of labels: "Europe and North America" is one combination."""

    names: list[str]  # of the labels
    of_item: Array
    members: Array  # combinations x labels; 1 where the label belongs

    @staticmethod
    def of(labels: Labels, first_only: bool = False) -> "Combinations":
        held = [
            tuple(sorted(codes[:1] if first_only else codes)) for codes in labels.of_each_item()
        ]
        index = {codes: number for number, codes in enumerate(sorted(set(held)))}
        members = np.zeros((len(index), len(labels.names)))
        for codes, number in index.items():
            members[number, list(codes)] = 1
        of_item = np.array([index[codes] for codes in held], dtype=np.int32)
        return Combinations(labels.names, of_item, members)

    @cached_property
    def sizes(self) -> Array:
        return self.members.sum(axis=1)

    @cached_property
    def table(self) -> Array:
        """Each combination's labels, padded with -1."""
        labels = np.argsort(-self.members, axis=1, kind="stable")[:, : int(self.sizes.max())]
        held = np.take_along_axis(self.members, labels, axis=1) > 0
        return np.ascontiguousarray(np.where(held, labels, -1))

    def tally(self, items: Array, weights: Array | None = None) -> Array:
        """How often each combination occurs among these items."""
        return np.bincount(self.of_item[items], weights, len(self.members)).astype(np.float64)

    def shares(self, tally: Array) -> Array:
        """Label shares, where an item counts once for each of its labels."""
        counts = tally @ self.members
        return counts / counts.sum()

    def user_shares(self, users: Array, items: Array, n_users: int) -> Array:
        """Users x labels, where an item with n labels counts 1/n for each; 0 without items."""
        n_labels, combinations = len(self.names), self.of_item[items]
        weights = 1 / self.sizes
        counts = np.zeros(n_users * n_labels)
        for column in self.table.T:
            held = column[combinations] >= 0
            cells = users[held].astype(np.int64) * n_labels + column[combinations[held]]
            counts += np.bincount(cells, weights[combinations[held]], len(counts))
        totals = np.maximum(np.bincount(users, minlength=n_users), 1)
        return counts.reshape(n_users, n_labels) / totals[:, None]

    def list_shares(self, lists: Lists) -> Array:
        return self.user_shares(lists.users, lists.items, lists.n_users)


@dataclass(frozen=True)
class Targets:
    groups: Combinations
    categories: Combinations
    group_shares: Array  # R
    set_shares: Array  # a share for each set of groups; together they give R
    user_shares: Array  # P, users x categories


def targets_of(
    dataset: Dataset, group_targets: GroupTargets = "training", category_counting: str = "first"
) -> Targets:
    """Targets from the training ratings and the catalogue. The test set plays no part."""
    if category_counting not in CATEGORY_COUNTINGS:
        raise InputError(
            f"category_counting: {category_counting!r} is not one of {quoted(CATEGORY_COUNTINGS)}"
        )
    if hasattr(group_targets, "items"):  # a mapping or a pandas series; labels are text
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
    """Rescale the sets' training shares until they give the wanted group shares (Darroch and
    Ratcliff's iterative scaling), or as nearly as the catalogue's sets allow."""
    tiny = 1e-15
    fitted = tally + 0.5  # so that a set without ratings can grow
    exponents = groups.members / groups.sizes[:, None]
    for _ in range(10_000):
        fitted /= fitted.sum()
        shares = groups.shares(fitted)
        if np.abs(shares - wanted).sum() < 1e-10:
            break
        fitted *= np.exp(exponents @ np.log((wanted + tiny) / (shares + tiny)))
    return fitted / fitted.sum()
