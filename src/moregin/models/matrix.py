"""Training ratings as the sparse matrix that models see."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from moregin import limits
from moregin.core import Array, Dataset, Lists, offsets_of, pair_keys, rows_of
from moregin.errors import InputError


@dataclass(frozen=True)
class Matrix:
    """Compressed rows with ascending columns. Unsigned columns spare the kernels a sign check."""

    offsets: Array
    columns: Array
    values: Array
    n_columns: int

    @staticmethod
    def of(rows: Array, columns: Array, values: Array, shape: tuple[int, int]) -> "Matrix":
        order = np.argsort(pair_keys(rows, columns))
        return Matrix(
            offsets_of(np.bincount(rows, minlength=shape[0])),
            columns[order].astype(np.uint32),
            values[order].astype(np.float32),
            shape[1],
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.offsets) - 1, self.n_columns

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    @property
    def rows(self) -> Array:
        return rows_of(self.offsets)

    def transposed(self) -> "Matrix":
        return Matrix.of(self.columns, self.rows, self.values, self.shape[::-1])


@dataclass(frozen=True)
class TrainingView:
    """The users and items that have training ratings, numbered without gaps."""

    ratings: Matrix
    users: Array  # the dataset's code for each row
    items: Array  # and for each column
    n_dataset_users: int
    rows_in_file: Array  # of each rating, in the order of the file
    columns_in_file: Array

    @staticmethod
    def of(dataset: Dataset) -> "TrainingView":
        train = dataset.train
        (users, rows), (items, columns) = _renumber(train.users), _renumber(train.items)
        ratings = Matrix.of(rows, columns, train.ratings, (len(users), len(items)))
        return TrainingView(ratings, users, items, len(dataset.user_ids), rows, columns)

    @cached_property
    def users_by_appearance(self) -> Array:
        """The rows in order of their first rating in the file, which is how Elliot numbers users."""
        first = np.full(len(self.users), len(self.rows_in_file))
        np.minimum.at(first, self.rows_in_file, np.arange(len(self.rows_in_file)))
        return np.argsort(first).astype(np.uint32)

    def from_elliots_order(self, user_table: Array) -> Array:
        """Reorder a table that has a row for each user, from Elliot's order of users to ours."""
        return user_table[np.argsort(self.users_by_appearance)]

    def list_length(self, top_n: int) -> int:
        n_users, n_items = self.ratings.shape
        if (total := n_users * min(top_n, n_items)) > limits.ROWS:
            raise InputError(
                f"top_n: {total:,} candidates in all is above the limit of {limits.ROWS:,}"
            )
        return min(top_n, n_items)

    def in_dataset_codes(self, lists: Lists) -> Lists:
        lengths = np.zeros(self.n_dataset_users, dtype=np.int64)
        lengths[self.users] = lists.lengths
        return Lists(offsets_of(lengths), self.items[lists.items], lists.scores)


def _renumber(codes: Array) -> tuple[Array, Array]:
    present = np.bincount(codes) > 0
    return np.flatnonzero(present).astype(np.int32), (np.cumsum(present, dtype=np.int32) - 1)[codes]
