"""A constraint on the shares that labels have of all lists together."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from moregin.core.combinations import Combinations
from moregin.core.types import ROLE_NOUNS, Array, Lists, discounts

# Under `calibration`, every list counts the same, and an item with n labels counts 1/n for each.
Measure = Literal["visibility", "exposure", "calibration"]

NOTICEABLE = 0.001  # A smaller summed disparity gets no warning.
FEW_ITEMS = 5  # Rounding errors that add up to no more than this many items are let pass.
POOR_ROUNDING = 0.05  # Disparities of less than an item each are a miss if they sum to more.


@dataclass(frozen=True)
class Constraint:
    """A constraint bounds each label's share of the lists, inside each group of users.

    An item counts once for each of its labels, and a share is a label's count over the count of all
    labels. A *disparity* is how far a share lies above its upper bound or, if negative, below its
    lower one. For an exact target the two bounds are equal.

    Attributes:
        attribute: The name of the items' attribute.
        labels: The attribute's labels of each item. An item may have none.
        low: Each label's least share, with a row for each group of users if they differ.
        high: Each label's greatest share, in the same shape.
        measure: Under exposure, the item at rank r counts 1/log2(r + 1).
        within: The name of the users' attribute, where the bounds hold inside groups of users.
        user_groups: The names of those groups.
        group_of_user: Each user's group, or -1 for a user whom it does not cover.
        tolerance: A share may lie this far beyond its bounds.
        auxiliary: It only keeps a search from meeting another constraint in a useless way.
        resolution: A count is asked to come only this many items near an exact target.
    """

    attribute: str
    labels: Combinations
    low: Array
    high: Array
    measure: Measure = "visibility"
    within: str | None = None
    user_groups: tuple[str, ...] = ("",)
    group_of_user: Array | None = None
    tolerance: float = 0.0
    auxiliary: bool = False
    resolution: float = 0.5

    @property
    def subject(self) -> str:
        """Whose shares are bounded, as in "country within age"."""
        return self.attribute + (f" within {self.within}" if self.within else "")

    @property
    def name(self) -> str:
        """What messages call the constraint."""
        return ("exposure of " if self.measure == "exposure" else "") + self.subject

    @cached_property
    def amounts(self) -> Array:
        """What an item of each combination adds to the count of each of its labels."""
        sizes = self.labels.sizes
        return 1 / np.maximum(sizes, 1) if self.measure == "calibration" else np.ones(len(sizes))

    def by_exposure(self) -> "Constraint":
        """Return the constraint with the same bounds on the shares of exposure."""
        return replace(self, measure="exposure")

    def against_evasion(self, lists: Lists, k: int) -> "Constraint | None":
        """Return a floor on the share of items that have any label, or None if all items have one.

        Without it, shares could be changed by listing items that count for no label. In each group
        of users, the floor is the share in these lists.
        """
        has_label = (self.labels.sizes > 0)[self.labels.of_item].astype(np.int32)
        if has_label.all():
            return None
        labels = Combinations(["none", "any"], has_label, np.array([[0], [1]], np.int32))
        floor = replace(self, labels=labels, tolerance=0.0, auxiliary=True)
        counts = floor.counts(lists, k)
        low = counts * [0, 1] / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
        return replace(floor, low=low, high=np.ones_like(low))

    def with_rounding_spread(self, lists: Lists, k: int) -> list["Constraint"]:
        """Return the constraints that meet this one as nearly as whole items can, in such lists.

        In small groups of users, the nearest whole counts err alike in every group, and the errors
        add up. There a group may round either way, and all groups together must meet the bounds too.
        """
        if self.group_of_user is None:
            return [self]
        wanted = self.counts(lists, k).sum(axis=1, keepdims=True) * self.low
        overall = wanted.sum(axis=0)
        error = np.abs(wanted.round().sum(axis=0) - overall) - np.abs(overall.round() - overall)
        if error.sum() <= max(FEW_ITEMS, NOTICEABLE * overall.sum()):
            return [self]
        covered = np.minimum(self.group_of_user, 0)
        together = replace(self, within=None, user_groups=("",), group_of_user=covered)
        largest_item = rank_weights(k)[0] if self.measure == "exposure" else 1
        return [replace(self, resolution=0.999 * float(largest_item)), together]

    def with_uncovered_user(self) -> "Constraint":
        """Return the constraint with one more user, who is in none of its groups of users."""
        groups = self.group_of_user
        return self if groups is None else replace(self, group_of_user=np.append(groups, -1))

    def same_as(self, other: "Constraint") -> bool:
        """Tell whether two constraints bound the same shares alike, whatever their tolerances."""
        return self.name == other.name and np.array_equal(
            [self.low, self.high], [other.low, other.high]
        )

    def group_codes(self, users: Array) -> Array:
        """Return these users' groups. Users whom it does not cover get one after the last."""
        if self.group_of_user is None:
            return np.zeros(len(users), np.int32)
        return self.group_of_user[users] % (len(self.user_groups) + 1)

    def counts(self, lists: Lists, k: int) -> Array:
        """Return a matrix of each label's count in the lists of each group of users."""
        combinations = self.labels.of_item[lists.items]
        weights = self.amounts[combinations]
        if self.measure == "exposure":
            weights = weights * rank_weights(k)[lists.ranks]
        elif self.measure == "calibration":
            counted = np.bincount(lists.users, self.labels.sizes[combinations] > 0)
            weights = weights * k / np.maximum(counted, 1)[lists.users]
        index, labels = self.labels.each_label(combinations)
        shape = len(self.user_groups) + 1, len(self.labels.names)
        cells = self.group_codes(lists.users)[index] * shape[1] + labels
        return np.bincount(cells, weights[index], shape[0] * shape[1]).reshape(shape)[:-1]

    def disparities(self, lists: Lists, k: int) -> tuple[Array, Array]:
        """Return the disparities in each group of users, and each group's count of all labels.

        A group of users who have no lists has no disparity.
        """
        counts, n_groups = self.counts(lists, k), len(self.user_groups)
        listed = self.group_codes(np.flatnonzero(lists.lengths))
        n_lists = np.bincount(listed, minlength=n_groups)[:n_groups]
        # A list with no category at all has shares of 0, and is still part of their mean.
        totals = k * n_lists if self.measure == "calibration" else counts.sum(axis=1)
        shares = counts / np.where(totals > 0, totals, 1)[:, None]
        return (shares - np.clip(shares, self.low, self.high)) * (n_lists > 0)[:, None], totals

    def summed_disparity(self, lists: Lists, k: int) -> float:
        """Sum what lies beyond the bounds, in the group of users where that is most."""
        return float(np.abs(self.disparities(lists, k)[0]).sum(axis=1).max())

    def misses(self, lists: Lists, k: int, slack: Array | float = 0) -> tuple[Array, float]:
        """Return the disparities of the missed shares, with 0 for the others, and the rest.

        A share may lie its `slack` beyond the tolerance. The rest sums the disparities of less than
        an item in the group of users where that is most, and is 0 if slight.
        """
        disparities, totals = self.disparities(lists, k)
        allowed = self.tolerance + slack
        # An exact share can only be met to within an item. A floor or a cap can be met outright.
        exact = (self.low == self.high) & (self.high > 0) & (totals > 0)[:, None]
        one_item = np.where(exact, max(self.resolution, 1) / np.maximum(totals, 1)[:, None], 0)
        missed = np.abs(disparities) > np.maximum(allowed, one_item) + 1e-9
        rests = (np.maximum(np.abs(disparities) - allowed, 0) * ~missed).sum(axis=1)
        poor = rests.max() > POOR_ROUNDING and rests @ totals > FEW_ITEMS
        return disparities * missed, float(rests.max()) if poor else 0.0

    def label_name(self, user_group: int, label: int) -> str:
        """Name one share for a message, as in "exposure of country 'Peru' within age '18'"."""
        noun = ROLE_NOUNS.get(self.attribute, self.attribute)
        measure = "exposure of " if self.measure == "exposure" else ""
        within = f" within {self.within} {self.user_groups[user_group]!r}" if self.within else ""
        return f"{measure}{noun} {self.labels.names[label]!r}{within}"


def rank_weights(k: int) -> Array:
    """Return the exposure of each of k ranks, scaled so that the mean rank counts as one item."""
    return discounts(k) / discounts(k).mean()
