"""The plain types that algorithms take and return. Users and items are codes from 0."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

LOOKUP_CELLS = 2**18  # A table of this many users x items stays in the cache.


def offsets_of(lengths: Array) -> Array:
    """Where each row starts in a flat array of rows with these lengths, and where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def rows_of(offsets: Array) -> Array:
    """The row of each entry of a flat array."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def ranks_of(offsets: Array) -> Array:
    """The place of each entry within its row, from 0."""
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))


def pair_keys(users: Array, items: Array) -> Array:
    """One integer for each (user, item), which sorts by user and then by item."""
    return (users.astype(np.int64) << 32) | items


def discounts(length: int) -> Array:
    """The weight of each rank, for nDCG and for exposure."""
    return 1 / np.log2(np.arange(length) + 2)


@dataclass(frozen=True)
class Interactions:
    """Ratings in file order. A user rates an item at most once."""

    users: Array
    items: Array
    ratings: Array
    times: Array | None = None

    def __len__(self) -> int:
        return len(self.users)

    def take(self, rows: Array) -> "Interactions":
        times = None if self.times is None else self.times[rows]
        return Interactions(self.users[rows], self.items[rows], self.ratings[rows], times)

    def holds(self, users: Array, items: Array) -> Array:
        """Whether each (user, item) is rated here."""
        rated = np.append(np.sort(pair_keys(self.users, self.items)), np.iinfo(np.int64).max)
        asked = pair_keys(users, items)
        return rated[np.searchsorted(rated, asked)] == asked


@dataclass(frozen=True)
class Labels:
    """The groups, or the categories, of each item: at least one, in listed order."""

    names: list[str]
    offsets: Array
    codes: Array

    def of_each_item(self) -> list[list[int]]:
        codes, offsets = self.codes.tolist(), self.offsets.tolist()
        return [codes[start:stop] for start, stop in zip(offsets, offsets[1:], strict=False)]


@dataclass(frozen=True)
class Dataset:
    """A dataset is ratings with their catalogue. Before the split, `test` is empty.

    Attributes:
        item_attributes: These are the items' other columns, as text, with a cell for each item.
        separator: This joins the values of one cell.
    """

    user_ids: list[str]
    item_ids: list[str]
    groups: Labels
    categories: Labels
    train: Interactions
    test: Interactions
    item_attributes: dict[str, list[str]] = field(default_factory=dict)
    separator: str = "|"

    @property
    def column_names(self) -> list[str]:
        """These are the columns of the ratings and of the items."""
        timed = [] if self.train.times is None else ["timestamp"]
        return ["user", "item", "rating", *timed, "groups", "categories", *self.item_attributes]

    def item_columns(self) -> dict[str, list[str]]:
        """Return the catalogue as columns of text."""
        labels = {
            name: [
                self.separator.join(own.names[code] for code in held) for held in own.of_each_item()
            ]
            for name, own in (("groups", self.groups), ("categories", self.categories))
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
    """Each user's items in rank order, end to end: candidates, or final lists.

    User u owns `offsets[u]:offsets[u + 1]`. Candidates are in descending order of score.
    """

    offsets: Array
    items: Array
    scores: Array

    @property
    def n_users(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    @cached_property
    def users(self) -> Array:
        return rows_of(self.offsets)

    @staticmethod
    def by_score(users: Array, items: Array, scores: Array, n_users: int) -> "Lists":
        """Candidates from rows in any order. Equal scores go by item order."""
        order = np.lexsort((items, -scores, users))
        offsets = offsets_of(np.bincount(users, minlength=n_users))
        return Lists(offsets, items[order].astype(np.int32), scores[order])

    def first_positions(self, k: int) -> Array:
        """A users x k block of the positions of each user's first k entries; -1 where none."""
        ranks = np.arange(k)
        return np.where(ranks < self.lengths[:, None], self.offsets[:-1, None] + ranks, -1)

    def pick(self, positions: Array) -> "Lists":
        """The entries at a users x k block of positions, less the -1s."""
        filled = positions >= 0
        taken = positions[filled]
        return Lists(offsets_of(filled.sum(axis=1)), self.items[taken], self.scores[taken])

    def head(self, k: int) -> "Lists":
        return self if self.lengths.max(initial=0) <= k else self.pick(self.first_positions(k))

    def positions_of(self, users: Array, items: Array) -> Array:
        """Return where these lists hold each (user, item), or -1. Of repeats, it is the last."""
        n_items = int(max(self.items.max(initial=0), items.max(initial=0))) + 1
        step = max(1, LOOKUP_CELLS // n_items)
        table, found = np.full(step * n_items, -1), np.empty(len(users), np.int64)
        by_user = np.argsort(users, kind="stable")
        asked = offsets_of(np.bincount(users, minlength=self.n_users))
        for first in range(0, self.n_users, step):
            last = min(first + step, self.n_users)
            start, stop = self.offsets[first], self.offsets[last]
            cells = np.repeat(np.arange(last - first) * n_items, self.lengths[first:last])
            cells += self.items[start:stop]
            table[cells] = np.arange(start, stop)
            rows = by_user[asked[first] : asked[last]]
            # Positions only rise, so what earlier blocks left in the table is below `start`.
            held = table[(users[rows] - first) * n_items + items[rows]]
            found[rows] = np.where(held >= start, held, -1)
        return found
