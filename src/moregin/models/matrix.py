"""This module turns the training ratings into the sparse matrix that models learn from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from moregin import limits
from moregin.core import Array, Dataset, Lists, offsets_of, pair_keys, rows_of
from moregin.errors import InputError


@dataclass(frozen=True)
class Matrix:
    """This is a sparse matrix in compressed sparse row (CSR) form.

    Row r owns the entries `offsets[r]:offsets[r + 1]`, in ascending order of column. Columns are
    unsigned, which spares the kernels a check for negative indices.
    """

    offsets: Array
    columns: Array
    values: Array
    n_columns: int

    @staticmethod
    def of(rows: Array, columns: Array, values: Array, shape: tuple[int, int]) -> "Matrix":
        """Build a matrix from the row, the column and the value of each entry, in any order."""
        order = np.argsort(pair_keys(rows, columns))
        return Matrix(
            offsets_of(np.bincount(rows, minlength=shape[0])),
            columns[order].astype(np.uint32),
            values[order].astype(np.float32),
            shape[1],
        )

    @property
    def shape(self) -> tuple[int, int]:
        """This is the number of rows and the number of columns."""
        return len(self.offsets) - 1, self.n_columns

    @property
    def lengths(self) -> Array:
        """This is the number of entries in each row."""
        return np.diff(self.offsets)

    @property
    def rows(self) -> Array:
        """This is the row of each entry."""
        return rows_of(self.offsets)

    def transposed(self) -> "Matrix":
        """Return the transpose as a new matrix."""
        return Matrix.of(self.columns, self.rows, self.values, self.shape[::-1])


@dataclass(frozen=True)
class TrainingView:
    """This view holds only the users and items with training ratings, numbered without gaps.

    Attributes:
        ratings: This matrix has a row for each such user and a column for each such item.
        users: This is the dataset's user code for each row.
        items: This is the dataset's item code for each column.
        n_dataset_users: This counts all the dataset's users, with or without training ratings.
        rows_in_file: This is the row of each rating, in the order of the ratings file.
        columns_in_file: This is the column of each rating, in the same order.
    """

    ratings: Matrix
    users: Array
    items: Array
    n_dataset_users: int
    rows_in_file: Array
    columns_in_file: Array

    @staticmethod
    def of(dataset: Dataset) -> "TrainingView":
        """Build the view of a dataset's training set."""
        train = dataset.train
        (users, rows), (items, columns) = _renumber(train.users), _renumber(train.items)
        ratings = Matrix.of(rows, columns, train.ratings, (len(users), len(items)))
        return TrainingView(ratings, users, items, len(dataset.user_ids), rows, columns)

    @cached_property
    def users_by_appearance(self) -> Array:
        """These are the rows in order of first appearance in the file, as Elliot numbers users."""
        first = np.full(len(self.users), len(self.rows_in_file))
        np.minimum.at(first, self.rows_in_file, np.arange(len(self.rows_in_file)))
        return np.argsort(first).astype(np.uint32)

    def from_elliots_order(self, user_table: Array) -> Array:
        """Reorder a table that has a row for each user, from Elliot's order of users to ours."""
        return user_table[np.argsort(self.users_by_appearance)]

    def list_length(self, top_n: int) -> int:
        """Return `top_n`, capped at the number of items. Refuse too many candidates in all."""
        n_users, n_items = self.ratings.shape
        if (total := n_users * min(top_n, n_items)) > limits.ROWS:
            raise InputError(
                f"top_n: {total:,} candidates in all is above the limit of {limits.ROWS:,}"
            )
        return min(top_n, n_items)

    def in_dataset_codes(self, lists: Lists) -> Lists:
        """Translate lists from the view's rows and columns to the dataset's user and item codes."""
        lengths = np.zeros(self.n_dataset_users, dtype=np.int64)
        lengths[self.users] = lists.lengths
        return Lists(offsets_of(lengths), self.items[lists.items], lists.scores)


def _renumber(codes: Array) -> tuple[Array, Array]:
    """Return the distinct codes in ascending order, and the index of each code among them."""
    present = np.bincount(codes) > 0
    return np.flatnonzero(present).astype(np.int32), (np.cumsum(present, dtype=np.int32) - 1)[codes]
