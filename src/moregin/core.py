"""This module defines the plain types that algorithms take and return.

Users and items are integer codes that count from 0. Rows of different lengths are stored end to end
in one flat array, and an array of *offsets* says where each row starts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

LABEL_ROLES = ("groups", "categories")  # The items may lack either of these columns.
LOOKUP_CELLS = 2**18  # A table of this many users x items stays in the cache.


def offsets_of(lengths: Array) -> Array:
    """Return where each row of these lengths starts in a flat array, and where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def rows_of(offsets: Array) -> Array:
    """Return the row of each entry of a flat array."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def ranks_of(offsets: Array) -> Array:
    """Return the position of each entry within its row, counting from 0."""
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))


def pair_keys(users: Array, items: Array) -> Array:
    """Pack each (user, item) into one integer, which sorts by user and then by item."""
    return (users.astype(np.int64) << 32) | items


def discounts(length: int) -> Array:
    """Return the weight 1/log2(rank + 1) of the ranks 1 to `length`, for nDCG and exposure."""
    return 1 / np.log2(np.arange(length) + 2)


def ranking(
    users: Array, items: Array, scores: Array, ranks: Array | None = None, by_rank: bool = False
) -> Array:
    """Return the order of rows that puts each user's together, with the best first.

    Rows go by descending score, equal scores by rank, and what is still tied by item code. With
    `by_rank`, as for final lists, the rank comes before the score.
    """
    keys = [-scores] if ranks is None else [ranks, -scores] if by_rank else [-scores, ranks]
    return np.lexsort((items, *reversed(keys), users))


@dataclass(frozen=True)
class Interactions:
    """These are ratings in the order of their file. A user rates an item at most once."""

    users: Array
    items: Array
    ratings: Array
    times: Array | None = None

    def __len__(self) -> int:
        return len(self.users)

    def take(self, rows: Array) -> "Interactions":
        """Return the ratings that `rows` selects, which holds either indices or a mask."""
        times = None if self.times is None else self.times[rows]
        return Interactions(self.users[rows], self.items[rows], self.ratings[rows], times)

    def holds(self, users: Array, items: Array) -> Array:
        """Tell for each (user, item) whether it is among these ratings."""
        rated = np.append(np.sort(pair_keys(self.users, self.items)), np.iinfo(np.int64).max)
        queries = pair_keys(users, items)
        return rated[np.searchsorted(rated, queries)] == queries


@dataclass(frozen=True)
class Labels:
    """These are all items' labels in one column. Where there is no such column, there are no names.

    Item i has the labels `codes[offsets[i]:offsets[i + 1]]`, in the order in which its file lists
    them. A code is an index into `names`.
    """

    names: list[str]
    offsets: Array
    codes: Array

    @staticmethod
    def none(n_items: int) -> "Labels":
        """Return the labels of a column that the items lack."""
        return Labels([], np.zeros(n_items + 1, np.int64), np.zeros(0, np.int32))

    def of_each_item(self) -> list[list[int]]:
        """Return a list of label codes for each item."""
        codes, offsets = self.codes.tolist(), self.offsets.tolist()
        return [codes[start:stop] for start, stop in zip(offsets, offsets[1:], strict=False)]


@dataclass(frozen=True)
class Dataset:
    """A dataset is ratings with their catalogue. Before the split, `test` is empty.

    Attributes:
        item_attributes: These are the items' other columns, as text, with a cell for each item.
        separator: This joins the values of one cell.
        user_attributes: These are the users' columns, as text, with a cell for each user. A value
            that is unknown is "".
        validation: This is the validation set of a given split. No job after the split has it.
    """

    user_ids: list[str]
    item_ids: list[str]
    groups: Labels
    categories: Labels
    train: Interactions
    test: Interactions
    item_attributes: dict[str, list[str]] = field(default_factory=dict)
    separator: str = "|"
    user_attributes: dict[str, list[str]] = field(default_factory=dict)
    validation: Interactions | None = None

    @property
    def labels(self) -> dict[str, Labels]:
        """These are the groups and the categories, or those of the two that the items have."""
        return {role: getattr(self, role) for role in LABEL_ROLES if getattr(self, role).names}

    @property
    def column_names(self) -> list[str]:
        """These are the columns of the ratings, of the items and of the users."""
        timed = [] if self.train.times is None else ["timestamp"]
        attributes = self.item_attributes | self.user_attributes
        return ["user", "item", "rating", *timed, *self.labels, *attributes]

    def item_columns(self) -> dict[str, list[str]]:
        """Return the catalogue as columns of text."""
        labels = {
            name: [
                self.separator.join(kind.names[code] for code in codes)
                for codes in kind.of_each_item()
            ]
            for name, kind in self.labels.items()
        }
        return {"item": self.item_ids, **labels, **self.item_attributes}

    def has_history(self) -> Array:
        """Tell for each user whether they have training ratings."""
        return np.bincount(self.train.users, minlength=len(self.user_ids)) > 0

    def without_test(self) -> "Dataset":
        """Return the dataset as models and re-rankers may see it."""
        return replace(self, test=self.test.take(np.arange(0)))


@dataclass(frozen=True)
class Lists:
    """These are all users' candidates or final lists, stored end to end in rank order.

    User u owns `offsets[u]:offsets[u + 1]`. Candidates are in descending order of score.
    """

    offsets: Array
    items: Array
    scores: Array

    @property
    def n_users(self) -> int:
        """This is the number of users, including those whose list is empty."""
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> Array:
        """This is the length of each user's list."""
        return np.diff(self.offsets)

    @cached_property
    def users(self) -> Array:
        """This is the user of each entry."""
        return rows_of(self.offsets)

    @staticmethod
    def by_score(users: Array, items: Array, scores: Array, n_users: int) -> "Lists":
        """Build candidates from rows in any order. Equal scores are ordered by item code."""
        order = ranking(users, items, scores)
        offsets = offsets_of(np.bincount(users, minlength=n_users))
        return Lists(offsets, items[order].astype(np.int32), scores[order])

    def first_positions(self, k: int) -> Array:
        """Return a users x k array of the positions of each list's first k, padded with -1."""
        ranks = np.arange(k)
        return np.where(ranks < self.lengths[:, None], self.offsets[:-1, None] + ranks, -1)

    def pick(self, positions: Array) -> "Lists":
        """Return lists of the entries at a users x k array of positions, skipping each -1."""
        filled = positions >= 0
        taken = positions[filled]
        return Lists(offsets_of(filled.sum(axis=1)), self.items[taken], self.scores[taken])

    def head(self, k: int) -> "Lists":
        """Return the first k entries of each list."""
        return self if self.lengths.max(initial=0) <= k else self.pick(self.first_positions(k))

    def only(self, users: Array) -> "Lists":
        """Return these users' lists, and empty ones for all others. `users` must ascend."""
        lengths = np.zeros_like(self.lengths)
        lengths[users] = self.lengths[users]
        offsets = offsets_of(lengths)
        taken = self.offsets[rows_of(offsets)] + ranks_of(offsets)
        return Lists(offsets, self.items[taken], self.scores[taken])

    def positions_of(self, users: Array, items: Array) -> Array:
        """Return the position of each (user, item) in these lists, or -1 if it is absent.

        If a list holds an item more than once, this gives the last position.
        """
        n_items = int(max(self.items.max(initial=0), items.max(initial=0))) + 1
        found, by_user = np.empty(len(users), np.int64), np.argsort(users, kind="stable")
        query_offsets = offsets_of(np.bincount(users, minlength=self.n_users))
        for first, last, table, _ in self._position_tables(n_items):
            rows = by_user[query_offsets[first] : query_offsets[last]]
            positions = table.take((users[rows] - first) * n_items + items[rows])
            # Positions only rise, so what earlier blocks left in the table is below this block's.
            found[rows] = np.where(positions >= self.offsets[first], positions, -1)
        return found

    def repeats(self) -> Array:
        """Tell for each entry whether the same list holds its item again further on."""
        last_positions = np.empty(len(self.items), np.int32)
        for first, last, table, cells in self._position_tables(int(self.items.max(initial=0)) + 1):
            last_positions[self.offsets[first] : self.offsets[last]] = table.take(cells)
        return last_positions != np.arange(len(self.items), dtype=np.int32)

    def _position_tables(self, n_items: int) -> Iterator[tuple[int, int, Array, Array]]:
        """Yield each block's range of users, a users x items table of positions, and its cells."""
        block_users = max(1, LOOKUP_CELLS // n_items)
        table = np.full(block_users * n_items, -1, np.int32)
        for first in range(0, self.n_users, block_users):
            last = min(first + block_users, self.n_users)
            start, stop = self.offsets[first], self.offsets[last]
            cells = np.repeat(np.arange(last - first) * n_items, self.lengths[first:last])
            cells += self.items[start:stop]
            table[cells] = np.arange(start, stop, dtype=np.int32)
            yield first, last, table, cells
