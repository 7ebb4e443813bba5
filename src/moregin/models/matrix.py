"""The training ratings as the sparse matrix that models learn from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from moregin.core import limits
from moregin.core.compiled import Kernel
from moregin.core.errors import InputError
from moregin.core.types import Array, Dataset, Lists, entry_rows, pair_keys, start_offsets
from moregin.models.feedback import Feedback, feedback_values


@dataclass(frozen=True)
class Matrix:
    """A sparse matrix in compressed sparse row (CSR) form.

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
            start_offsets(np.bincount(rows, minlength=shape[0])),
            columns[order].astype(np.uint32),
            values[order].astype(np.float32),
            shape[1],
        )

    @staticmethod
    def empty(n_rows: int, n_columns: int) -> "Matrix":
        """Build a matrix without entries."""
        offsets = np.zeros(n_rows + 1, np.int64)
        return Matrix(offsets, np.zeros(0, np.uint32), np.zeros(0, np.float32), n_columns)

    @staticmethod
    def stacked(parts: list["Matrix"]) -> "Matrix":
        """Build a matrix from the rows of several, one below the other."""
        return Matrix(
            start_offsets(np.concatenate([part.lengths for part in parts])),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.values for part in parts]),
            parts[0].n_columns,
        )

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and the number of columns."""
        return len(self.offsets) - 1, self.n_columns

    @property
    def lengths(self) -> Array:
        """The number of entries in each row."""
        return np.diff(self.offsets)

    @property
    def rows(self) -> Array:
        """The row of each entry."""
        return entry_rows(self.offsets)

    @property
    def arrays(self) -> tuple[Array, Array, Array]:
        """The offsets, the columns and the values, as a kernel takes them."""
        return self.offsets, self.columns, self.values

    def take(self, rows: Array) -> "Matrix":
        """Return the matrix of these rows."""
        starts = self.offsets[rows]
        offsets = start_offsets(self.offsets[rows + 1] - starts)
        entries = np.repeat(starts - offsets[:-1], np.diff(offsets)) + np.arange(offsets[-1])
        return Matrix(offsets, self.columns[entries], self.values[entries], self.n_columns)

    def dense(self) -> Array:
        """Return the matrix as an array of rows x columns."""
        cells = np.zeros(self.shape, self.values.dtype)
        cells[self.rows, self.columns] = self.values
        return cells

    def with_feedback(self, feedback: Feedback) -> "Matrix":
        """Return the matrix with feedback in place of each rating, less what counts as no like."""
        matrix = replace(self, values=feedback_values(self.values, feedback))
        return matrix if feedback == "rating" else matrix.where(matrix.values > 0)

    def where(self, kept: Array) -> "Matrix":
        """Return the matrix with only the entries that a mask keeps."""
        if kept.all():
            return self
        offsets = start_offsets(kept)[self.offsets]
        return Matrix(offsets, self.columns[kept], self.values[kept], self.n_columns)

    def transposed(self) -> "Matrix":
        """Return the transpose as a new matrix. Here a row's columns may be in any order."""
        counts = np.zeros(self.n_columns, np.int64)
        np.add.at(counts, self.columns, 1)  # `bincount` would copy the columns at twice their size.
        offsets = start_offsets(counts)
        rows, values = np.empty_like(self.columns), np.empty_like(self.values)
        _transpose(self.offsets, self.columns, self.values, offsets[:-1].copy(), rows, values)
        return Matrix(offsets, rows, values, self.shape[0])


@dataclass(frozen=True)
class TrainingView:
    """Only the users and items with training ratings, numbered without gaps.

    Attributes:
        ratings: A row for each such user and a column for each such item.
        users: The dataset's user code for each row.
        items: The dataset's item code for each column.
        n_dataset_users: The number of all the dataset's users, with or without training ratings.
        rows_in_file: The row of each rating, in the order of the ratings file.
        columns_in_file: The column of each rating, in the same order.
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

    def likes(self, feedback: Feedback) -> "TrainingView":
        """Return the view of the ratings with positive feedback. A row or a column may be empty."""
        if (liked := feedback_values(self.ratings.values, feedback) > 0).all():
            return self
        in_file = np.empty_like(liked)
        in_file[np.argsort(pair_keys(self.rows_in_file, self.columns_in_file))] = liked
        return replace(
            self,
            ratings=self.ratings.where(liked),
            rows_in_file=self.rows_in_file[in_file],
            columns_in_file=self.columns_in_file[in_file],
        )

    @cached_property
    def users_by_appearance(self) -> Array:
        """The rows in order of first appearance in the file, as Elliot numbers users."""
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

    def in_dataset_codes(self, lists: Lists, rows: Array | slice = slice(None)) -> Lists:
        """Translate the lists of some rows of the view to the dataset's user and item codes."""
        lengths = np.zeros(self.n_dataset_users, dtype=np.int64)
        lengths[self.users[rows]] = lists.lengths
        return Lists(start_offsets(lengths), self.items[lists.items], lists.scores)


@Kernel
def _transpose(
    offsets: Array, columns: Array, values: Array, free: Array, rows: Array, moved: Array
) -> None:
    """Move each entry's row and value to the next free place of its column."""
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            place = free[columns[entry]]
            rows[place], moved[place] = row, values[entry]
            free[columns[entry]] = place + 1


def _renumber(codes: Array) -> tuple[Array, Array]:
    """Return the distinct codes in ascending order, and the index of each code among them."""
    present = np.bincount(codes) > 0
    return np.flatnonzero(present).astype(np.int32), (np.cumsum(present, dtype=np.int32) - 1)[codes]
