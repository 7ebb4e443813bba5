"""The plain types that algorithms take and return.

Users and items are integer codes that count from 0. Rows of different lengths are stored end to end
in one flat array, and an array of *offsets* says where each row starts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moregin.core.ordering import order_within_users

Array = NDArray[Any]

LABEL_ROLES = ("groups", "categories")  # The items may lack either of these columns.
ROLE_NOUNS = {"groups": "group", "categories": "category"}
TRIAL_USERS = 32_000
LOOKUP_CELLS = 2**18  # A table of this many users x items stays in the cache.


def start_offsets(lengths: Array) -> Array:
    """Return where each row of these lengths starts in a flat array, and where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def entry_rows(offsets: Array) -> Array:
    """Return the row of each entry of a flat array."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def ranks_in_rows(offsets: Array) -> Array:
    """Return the position of each entry within its row, counting from 0."""
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))


def pair_keys(users: Array, items: Array) -> Array:
    """Pack each (user, item) into one integer, which sorts by user and then by item."""
    return (users.astype(np.int64) << 32) | items


def _pair_hashes(users: Array, items: Array, bits: int) -> Array:
    hashes = users.astype(np.int32)
    hashes *= 0x61C88647  # It spreads the users evenly, and keeps each one's items together.
    hashes += items
    hashes &= 2**bits - 1
    return hashes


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
    return order_within_users(users, [*keys, items])


@dataclass(frozen=True)
class Interactions:
    """Ratings in the order of their file. A user rates an item at most once."""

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
        # A table of hashes rules out most pairs, since a search for each is slow.
        bits = min((8 * len(self)).bit_length(), 30)
        hashed = np.zeros(2**bits, bool)
        hashed[_pair_hashes(self.users, self.items, bits)] = True
        held = hashed[_pair_hashes(users, items, bits)]
        rows = np.flatnonzero(held)
        rated = np.append(np.sort(pair_keys(self.users, self.items)), np.iinfo(np.int64).max)
        queries = pair_keys(users[rows], items[rows])
        held[rows] = rated[np.searchsorted(rated, queries)] == queries
        return held


@dataclass(frozen=True)
class Labels:
    """All items' labels in one column. Where there is no such column, there are no names.

    Item i has the labels `codes[offsets[i]:offsets[i + 1]]`, in the order in which its file lists
    them, and may have none. A code is an index into `names`.
    """

    names: list[str]
    offsets: Array
    codes: Array

    @staticmethod
    def none(n_items: int) -> "Labels":
        """Return the labels of a column that the items lack."""
        return Labels([], np.zeros(n_items + 1, np.int64), np.zeros(0, np.int32))

    def take(self, items: Array) -> "Labels":
        """Return these items' labels, without the names that none of them has. -1 has no labels."""
        offsets = start_offsets(np.append(np.diff(self.offsets), 0)[items])
        codes = self.codes[self.offsets[items][entry_rows(offsets)] + ranks_in_rows(offsets)]
        used, codes = np.unique(codes, return_inverse=True)
        return Labels([self.names[code] for code in used], offsets, codes.astype(np.int32))

    def of_each_item(self) -> list[list[int]]:
        """Return a list of label codes for each item."""
        codes, offsets = self.codes.tolist(), self.offsets.tolist()
        return [codes[start:stop] for start, stop in zip(offsets, offsets[1:], strict=False)]


@dataclass(frozen=True)
class Dataset:
    """Ratings with their catalogue. Before the split, `test` is empty.

    Attributes:
        item_attributes: The items' other columns, as text, with a cell for each item.
        separator: What joins the values of one cell.
        user_attributes: The users' columns, as text, with a cell for each user. A value
            that is unknown is "".
        headers: What the files call the groups, the categories and the provider, where they have them.
        validation: The validation set of a given split. No list may hold its pairs.
        sampled: A mask of the users on whom a grid's trials are measured, if not on all.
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
    sampled: Array | None = None
    headers: dict[str, str] = field(default_factory=dict)

    @property
    def labels(self) -> dict[str, Labels]:
        """The groups and the categories, or those of the two that the items have."""
        return {role: getattr(self, role) for role in LABEL_ROLES if getattr(self, role).names}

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

    def tested_users(self) -> Array:
        """Tell for each user whether their accuracy counts: they have test and training ratings."""
        return self.has_history() & (np.bincount(self.test.users, minlength=len(self.user_ids)) > 0)

    def needs_candidates(self) -> Array:
        """Tell for each user whether a model has to score them."""
        return self.has_history() if self.sampled is None else self.sampled

    def for_trials(self) -> "Dataset":
        """Return the dataset with no more tested users than it takes to compare a model's settings."""
        if len(tested := np.flatnonzero(self.tested_users())) <= TRIAL_USERS:
            return self
        sampled = np.zeros(len(self.user_ids), bool)
        sampled[np.random.default_rng(0).choice(tested, TRIAL_USERS, replace=False)] = True
        return replace(self, test=self.test.take(sampled[self.test.users]), sampled=sampled)

    def without_test(self) -> "Dataset":
        """Return the dataset as models and re-rankers may see it."""
        return replace(self, test=self.test.take(np.arange(0)), validation=None)

    def depth_for(self, top_n: int) -> int:
        """Return how many candidates a model must give, so that `eligible` leaves `top_n`."""
        return top_n + (int(np.bincount(self.validation.users).max()) if self.validation else 0)

    def eligible(self, lists: "Lists") -> "Lists":
        """Drop each user's items of the validation set, which could only be misses."""
        if not self.validation:
            return lists
        return lists.where(~self.validation.holds(lists.users, lists.items))


@dataclass(frozen=True)
class Lists:
    """All users' candidates or final lists, stored end to end in rank order.

    User u owns `offsets[u]:offsets[u + 1]`. Candidates are in descending order of score. Final
    lists that leave places empty have each entry's place, from 0, in `places`.
    """

    offsets: Array
    items: Array
    scores: Array
    places: Array | None = None

    @property
    def n_users(self) -> int:
        """The number of users, including those whose list is empty."""
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    @cached_property
    def users(self) -> Array:
        """The user of each entry."""
        return entry_rows(self.offsets)

    @property
    def ranks(self) -> Array:
        """Each entry's place in its list, counting from 0."""
        return ranks_in_rows(self.offsets) if self.places is None else self.places

    @staticmethod
    def by_score(users: Array, items: Array, scores: Array, n_users: int) -> "Lists":
        """Build candidates from rows in any order. Equal scores are ordered by item code."""
        order = ranking(users, items, scores)
        offsets = start_offsets(np.bincount(users, minlength=n_users))
        return Lists(offsets, items[order].astype(np.int32), scores[order])

    def first_positions(self, k: int) -> Array:
        """Return a users x k array of the positions of each list's first k, padded with -1."""
        ranks = np.arange(k)
        return np.where(ranks < self.lengths[:, None], self.offsets[:-1, None] + ranks, -1)

    def pick(self, positions: Array) -> "Lists":
        """Return lists of the entries at a users x k array of positions, skipping each -1."""
        filled = positions >= 0
        taken = positions[filled]
        return Lists(start_offsets(filled.sum(axis=1)), self.items[taken], self.scores[taken])

    def where(self, kept: Array) -> "Lists":
        """Return the entries that a mask selects. The rest move up, unless they have `places`."""
        offsets = start_offsets(np.bincount(self.users[kept], minlength=self.n_users))
        places = None if self.places is None else self.places[kept]
        return Lists(offsets, self.items[kept], self.scores[kept], places)

    def head(self, k: int) -> "Lists":
        """Return the entries in the first k places of each list."""
        if self.places is not None:
            return self.where(self.places < k)
        return self if self.lengths.max(initial=0) <= k else self.pick(self.first_positions(k))

    def only(self, users: Array) -> "Lists":
        """Return these users' lists, and empty ones for all others. `users` must ascend."""
        lengths = np.zeros_like(self.lengths)
        lengths[users] = self.lengths[users]
        offsets = start_offsets(lengths)
        taken = self.offsets[entry_rows(offsets)] + ranks_in_rows(offsets)
        return Lists(offsets, self.items[taken], self.scores[taken])

    def find_positions(self, users: Array, items: Array) -> Array:
        """Return the position of each (user, item) in these lists, or -1 if it is absent.

        If a list holds an item more than once, this gives the last position.
        """
        n_items = int(max(self.items.max(initial=0), items.max(initial=0))) + 1
        found, by_user = np.empty(len(users), np.int64), np.argsort(users, kind="stable")
        query_offsets = start_offsets(np.bincount(users, minlength=self.n_users))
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
