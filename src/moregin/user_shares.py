"""This module holds each user's shares of the categories, storing only those that are not 0."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from moregin.combinations import Combinations
from moregin.core import Array, Lists, offsets_of, pair_keys, ranks_of, rows_of


@dataclass(frozen=True)
class UserShares:
    """This is a sparse users x categories matrix, in which several users can have the same row.

    Attributes:
        row_of_user: This gives each user's row.
        offsets: Row r holds the cells `offsets[r]:offsets[r + 1]`, in order of category.
        categories: This gives each cell's category.
        values: This gives each cell's share.
    """

    row_of_user: Array
    offsets: Array
    categories: Array
    values: Array

    @staticmethod
    def of(labels: Combinations, users: Array, items: Array, n_users: int) -> "UserShares":
        """Find each category's share of each user's items. An item with n counts 1/n for each."""
        pairs, counts = np.unique(pair_keys(users, labels.of_item[items]), return_counts=True)
        combinations = pairs.astype(np.int32)
        index, categories = labels.each_label(combinations)
        cells, cell_of = np.unique(pair_keys(pairs[index] >> 32, categories), return_inverse=True)
        sums = np.bincount(cell_of, (counts / labels.sizes[combinations])[index])
        return UserShares(
            np.arange(n_users),
            offsets_of(np.bincount(cells >> 32, minlength=n_users)),
            cells.astype(np.int32),
            sums / np.bincount(users, minlength=n_users)[cells >> 32],
        )

    @staticmethod
    def of_lists(labels: Combinations, lists: Lists) -> "UserShares":
        """Find each category's share of each user's list."""
        return UserShares.of(labels, lists.users, lists.items, lists.n_users)

    @staticmethod
    def none(n_users: int) -> "UserShares":
        """Return shares in which no user has any category."""
        no_cells = np.zeros(0, np.int32), np.zeros(0)
        return UserShares(np.zeros(n_users, np.int64), np.zeros(2, np.int64), *no_cells)

    @property
    def arrays(self) -> tuple[Array, Array, Array, Array]:
        """These are the fields, as a kernel takes them."""
        return self.row_of_user, self.offsets, self.categories, self.values

    @cached_property
    def lengths(self) -> Array:
        """This is the number of each user's cells."""
        return np.diff(self.offsets)[self.row_of_user]

    @cached_property
    def _keys(self) -> Array:
        keys = pair_keys(rows_of(self.offsets), self.categories)
        return np.append(keys, np.iinfo(np.int64).max)

    def with_mean_for_others(self) -> "UserShares":
        """Add a last row with the mean user's shares, and give it to the users who have none."""
        known, mean = self.lengths > 0, self.mean(self.lengths > 0)
        categories = np.flatnonzero(mean).astype(np.int32)
        return UserShares(
            np.where(known, self.row_of_user, len(self.offsets) - 1),
            np.append(self.offsets, self.offsets[-1] + len(categories)),
            np.append(self.categories, categories),
            np.append(self.values, mean[categories]),
        )

    def mean(self, users: Array, n_categories: int = 0) -> Array:
        """Return each category's mean share over the users that a mask selects."""
        repeats = np.bincount(self.row_of_user[users], minlength=len(self.offsets) - 1)
        weighted = self.values * np.repeat(repeats, np.diff(self.offsets))
        return np.bincount(self.categories, weighted, n_categories) / np.count_nonzero(users)

    def cells_of(self, users: Array, categories: Array) -> Array:
        """Return the cell of each (user, category), or -1 where the share is 0."""
        wanted = pair_keys(self.row_of_user[users], categories)
        cells = np.searchsorted(self._keys, wanted)
        return np.where(self._keys[cells] == wanted, cells, -1)

    def distances(self, other: "UserShares") -> Array:
        """Sum each user's absolute differences from shares in which each user has their own row."""
        users, n_users = rows_of(other.offsets), len(self.row_of_user)
        cells = self.cells_of(users, other.categories)
        own = np.append(self.values, 0)[cells]
        # A row sums to 1. Where `other` has all of its categories, the rest is exactly 0.
        covered = np.bincount(users, cells >= 0, n_users) == self.lengths
        rest = np.where(covered, 0, 1 - np.bincount(users, own, n_users))
        return np.bincount(users, np.abs(other.values - own), n_users) + rest

    def rounding_errors(self, k: int) -> Array:
        """Sum how far each user's shares lie from the nearest whole numbers of k items."""
        errors = np.abs(self.values - np.round(self.values * k) / k)
        return np.bincount(rows_of(self.offsets), errors, len(self.offsets) - 1)[self.row_of_user]

    def as_quotas(self, k: int) -> "UserShares":
        """Round the shares to whole numbers of k items, in a row of their own for each user."""
        # Sums of fractions carry errors, which must not decide the rounding of a half.
        quotas = np.round((self.values * k).round(9))
        kept = np.flatnonzero(quotas)
        row_offsets = np.searchsorted(kept, self.offsets)
        offsets = offsets_of(np.diff(row_offsets)[self.row_of_user])
        cells = kept[row_offsets[self.row_of_user][rows_of(offsets)] + ranks_of(offsets)]
        users = np.arange(len(self.row_of_user))
        return UserShares(users, offsets, self.categories[cells], quotas[cells])

    def of_users(self, users: Array | slice) -> "UserShares":
        """Return the shares of some users, who are then numbered from 0."""
        return replace(self, row_of_user=self.row_of_user[users])
