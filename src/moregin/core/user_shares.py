"""Each user's shares of the categories, of which only those above 0 are stored."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from moregin.core.combinations import Combinations
from moregin.core.types import Array, Lists, entry_rows, pair_keys, ranks_in_rows, start_offsets

BLOCK_PAIRS = 2**16


@dataclass(frozen=True)
class UserShares:
    """A sparse users x categories matrix, in which several users can have the same row.

    Attributes:
        row_of_user: Each user's row.
        offsets: Row r holds the cells `offsets[r]:offsets[r + 1]`, in order of category.
        categories: Each cell's category.
        values: Each cell's share.
    """

    row_of_user: Array
    offsets: Array
    categories: Array
    values: Array

    @staticmethod
    def of(
        labels: Combinations, users: Array, items: Array, n_users: int, weights: Array | None = None
    ) -> "UserShares":
        """Find each category's share of each user's items. An item with n counts 1/n for each.

        Items without a category are left out, so a user's shares sum to 1 or are all 0.
        """
        labelled = labels.sizes[labels.of_item[items]] > 0
        users, items = users[labelled], items[labelled]
        keys = pair_keys(users, labels.of_item[items])
        pairs, counts = np.unique(keys, return_counts=True)
        if weights is not None:
            # Summed in order of size, so that the order of the rows changes no digit.
            weights = weights[labelled][np.lexsort((weights[labelled], keys))]
            counts = np.bincount(entry_rows(start_offsets(counts)), weights)
        # Whole users are taken a block at a time, since a row for each category takes much memory.
        starts = np.searchsorted(pairs, pairs[BLOCK_PAIRS::BLOCK_PAIRS] >> 32 << 32)
        blocks = zip(np.split(pairs, starts), np.split(counts, starts), strict=True)
        parts = [_sums_by_category(labels, *block) for block in blocks]
        cells, sums = map(np.concatenate, zip(*parts, strict=True))
        return UserShares(
            np.arange(n_users),
            start_offsets(np.bincount(cells >> 32, minlength=n_users)),
            cells.astype(np.int32),
            sums / np.bincount(pairs >> 32, counts, n_users)[cells >> 32],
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
        """The fields, as a kernel takes them."""
        return self.row_of_user, self.offsets, self.categories, self.values

    @cached_property
    def lengths(self) -> Array:
        """The number of each user's cells."""
        return np.diff(self.offsets)[self.row_of_user]

    @cached_property
    def _keys(self) -> Array:
        keys = pair_keys(entry_rows(self.offsets), self.categories)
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

    def find_cells(self, users: Array, categories: Array) -> Array:
        """Return the cell of each (user, category), or -1 where the share is 0."""
        wanted = pair_keys(self.row_of_user[users], categories)
        cells = np.searchsorted(self._keys, wanted)
        return np.where(self._keys[cells] == wanted, cells, -1)

    def distances(self, other: "UserShares") -> Array:
        """Sum each user's absolute differences from shares in which each user has their own row.

        A user who has no shares there is as far away as any can be, at 2.
        """
        users, n_users = entry_rows(other.offsets), len(self.row_of_user)
        cells = self.find_cells(users, other.categories)
        shares = np.append(self.values, 0)[cells]
        # A row sums to 1. Where `other` has all of its categories, the rest is exactly 0.
        covered = np.bincount(users, cells >= 0, n_users) == self.lengths
        rest = np.where(covered, 0, 1 - np.bincount(users, shares, n_users))
        distances = np.bincount(users, np.abs(other.values - shares), n_users) + rest
        return np.where(other.lengths > 0, distances, 2)

    def rounding_errors(self, k: int) -> Array:
        """Sum how far each user's shares lie from the nearest whole numbers of k items."""
        errors = np.abs(self.values - np.round(self.values * k) / k)
        by_row = np.bincount(entry_rows(self.offsets), errors, len(self.offsets) - 1)
        return by_row[self.row_of_user]

    def as_quotas(self, k: int) -> "UserShares":
        """Round the shares to whole numbers of k items, in a row of their own for each user."""
        # Sums of fractions carry errors, which must not decide the rounding of a half.
        quotas = np.round((self.values * k).round(9))
        kept = np.flatnonzero(quotas)
        row_offsets = np.searchsorted(kept, self.offsets)
        offsets = start_offsets(np.diff(row_offsets)[self.row_of_user])
        cells = kept[row_offsets[self.row_of_user][entry_rows(offsets)] + ranks_in_rows(offsets)]
        users = np.arange(len(self.row_of_user))
        return UserShares(users, offsets, self.categories[cells], quotas[cells])

    def of_users(self, users: Array | slice) -> "UserShares":
        """Return the shares of some users, who are then numbered from 0."""
        return replace(self, row_of_user=self.row_of_user[users])


def _sums_by_category(labels: Combinations, pairs: Array, counts: Array) -> tuple[Array, Array]:
    """Turn the counts of (user, combination) keys into the keys and the sums of (user, category)."""
    combinations = pairs.astype(np.int32)
    index, categories = labels.each_label(combinations)
    cells, pair_cells = np.unique(pair_keys(pairs[index] >> 32, categories), return_inverse=True)
    return cells, np.bincount(pair_cells, (counts / labels.sizes[combinations])[index])
