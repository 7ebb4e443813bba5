"""Training samples, drawn as Elliot 0.3.1 draws them.

Elliot calls NumPy's legacy `randint` once for each number, and Python's `random.sample` to
shuffle. Both run on the Mersenne Twister (Matsumoto and Nishimura 1998). The kernels here take
the same words from the same generator, so at Elliot's fixed seed, 42, the samples are Elliot's.
"""

import random
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from moregin.compiled import Kernel
from moregin.core import Array, offsets_of, pair_keys, ranks_of, rows_of
from moregin.models import set_order
from moregin.models.matrix import TrainingView

# A generator is one array: the twister's state, the words that it gave, and the next word's place.
STATE_WORDS, TWIST_DISTANCE = 624, 397
NEXT = 2 * STATE_WORDS
FILTER_BITS_PER_RATING = 16


class Sampler:
    """Draws one epoch of samples after another. Users and items are the view's rows and columns."""

    def __init__(self, view: TrainingView, seed: int) -> None:
        self._ratings = ratings = view.ratings
        self._numpy = _generator(
            np.random.RandomState(seed).get_state(legacy=False)["state"]["key"]
        )
        self._python = _generator(random.Random(seed).getstate()[1][:STATE_WORDS])
        self._view = view
        by_user = np.argsort(view.rows_in_file, kind="stable")
        items = set_order.of_each_row(ratings.offsets, view.columns_in_file[by_user])
        self._items = items.astype(np.uint32)
        # Most unrated items are known as such from one bit, without a search of the user's row.
        bits = np.zeros(2 ** (len(items) * FILTER_BITS_PER_RATING).bit_length() // 8, np.uint8)
        self._rated = ratings.offsets, ratings.columns, ratings.n_columns, bits
        _mark_rated(*self._rated)

    def triples(self) -> Array:
        """Draw BPRMF's epoch: a row of (user, rated item, unrated item) for each rating."""
        # Elliot would search for ever for an item that such a user has not rated.
        users = self._view.users_by_appearance
        users = users[self._ratings.lengths[users] < self._ratings.n_columns]
        samples = np.empty((len(self._items) if len(users) else 0, 3), np.uint32)
        _draw_triples(self._numpy, users, self._rated, samples)
        samples[:, 1] = self._items[samples[:, 1]]
        return samples

    def ratings(self) -> tuple[Array, Array, Array]:
        """Draw SVDpp's epoch: a uniform user and one of their ratings, as often as there are ratings."""
        users, entries = np.empty((2, len(self._items)), np.uint32)
        _draw_ratings(
            self._numpy, self._view.users_by_appearance, self._ratings.offsets, users, entries
        )
        return users, self._items[entries], self._values[entries]

    def labelled_pairs(self, negatives: int) -> tuple[Array, Array, Array]:
        """Draw NeuMF's epoch: every rated pair, and `negatives` unrated ones for each, shuffled.

        Elliot keeps the pairs in sets, so one that is drawn twice counts once.
        """
        by_appearance, ratings = self._view.users_by_appearance, self._ratings
        numbers = self._positives >> 32
        numbers = numbers[ratings.lengths[by_appearance][numbers] < ratings.n_columns]
        unrated = np.repeat(numbers, negatives)
        _draw_unrated_pairs(self._numpy, by_appearance, self._rated, unrated)
        pool = np.concatenate([self._positives * 2 + 1, set_order.of_triples(unrated, 0) * 2])
        samples = np.empty_like(pool)
        _shuffle(self._python, pool, samples)
        users, items = by_appearance[samples >> 33], (samples >> 1).astype(np.uint32)
        return users, items, (samples & 1).astype(np.float32)

    @cached_property
    def _values(self) -> Array:
        ratings = self._ratings
        keys = pair_keys(ratings.rows, ratings.columns)
        return ratings.values[np.searchsorted(keys, pair_keys(ratings.rows, self._items))]

    @cached_property
    def _positives(self) -> Array:
        """The rated pairs under Elliot's numbers for the users, in the order of its set."""
        users = self._view.users_by_appearance
        offsets = offsets_of(self._ratings.lengths[users])
        numbers = rows_of(offsets)
        entries = self._ratings.offsets[users][numbers] + ranks_of(offsets)
        return set_order.of_triples(pair_keys(numbers, self._items[entries]), 1)


def _generator(state: ArrayLike) -> Array:
    generator = np.full(NEXT + 1, NEXT, np.uint32)
    generator[:STATE_WORDS] = state
    return generator


@Kernel
def _twist(generator: Array) -> None:
    """Advance the state, and temper it into the next 624 words."""
    turn = STATE_WORDS - TWIST_DISTANCE
    for at in range(turn):
        generator[at] = _twisted(generator[at], generator[at + 1], generator[at + TWIST_DISTANCE])
    for at in range(STATE_WORDS - 1 - turn):
        own = at + turn
        generator[own] = _twisted(generator[own], generator[own + 1], generator[at])
    last = STATE_WORDS - 1
    generator[last] = _twisted(generator[last], generator[0], generator[TWIST_DISTANCE - 1])
    for at in range(STATE_WORDS):
        word = generator[at] ^ (generator[at] >> 11)
        word ^= (word << 7) & 0x9D2C5680
        word ^= (word << 15) & 0xEFC60000
        generator[STATE_WORDS + at] = word ^ (word >> 18)
    generator[NEXT] = STATE_WORDS


@Kernel
def _twisted(own: int, following: int, distant: int) -> int:
    joined = (own & 0x80000000) | (following & 0x7FFFFFFF)
    return distant ^ (joined >> 1) ^ ((joined & 1) * 0x9908B0DF)


@Kernel
def _word(generator: Array) -> int:
    if generator[NEXT] == NEXT:
        _twist(generator)
    place = generator[NEXT]
    generator[NEXT] = place + 1
    return generator[place] & 0xFFFFFFFF  # as a signed 64-bit integer


@Kernel
def _randint(generator: Array, n: int) -> int:
    """Draw from 0 to n - 1 as NumPy's legacy generator does, which takes no word if n is 1."""
    mask = n - 1
    for shift in (1, 2, 4, 8, 16):
        mask |= mask >> shift
    while mask:
        drawn = _word(generator) & mask
        if drawn < n:
            return drawn
    return 0


@Kernel
def _mark_rated(offsets: Array, columns: Array, n_items: int, bits: Array) -> None:
    for user in range(len(offsets) - 1):
        for entry in range(offsets[user], offsets[user + 1]):
            cell = user * n_items + np.int64(columns[entry])
            bits[(cell >> 3) & (len(bits) - 1)] |= 1 << (cell & 7)


@Kernel
def _draw_unrated(generator: Array, user: int, rated: tuple[Array, Array, int, Array]) -> int:
    offsets, columns, n_items, bits = rated
    while True:
        item = _randint(generator, n_items)
        cell = user * n_items + item
        if not bits[(cell >> 3) & (len(bits) - 1)] >> (cell & 7) & 1:
            return item
        first, length = offsets[user], offsets[user + 1] - offsets[user]
        while length > 1:
            half = length >> 1
            first += half * (columns[first + half] <= item)
            length -= half
        if columns[first] != item:
            return item


@Kernel
def _draw_triples(
    generator: Array, users: Array, rated: tuple[Array, Array, int, Array], samples: Array
) -> None:
    """Fill in each sample's user, the position of its rating, and its unrated item."""
    offsets = rated[0]
    for sample in range(len(samples)):
        user = np.int64(users[_randint(generator, len(users))])
        samples[sample, 0] = user
        samples[sample, 1] = offsets[user] + _randint(generator, offsets[user + 1] - offsets[user])
        samples[sample, 2] = _draw_unrated(generator, user, rated)


@Kernel
def _draw_ratings(
    generator: Array, users: Array, offsets: Array, drawn_users: Array, entries: Array
) -> None:
    for sample in range(len(entries)):
        user = np.int64(users[_randint(generator, len(users))])
        drawn_users[sample] = user
        entries[sample] = offsets[user] + _randint(generator, offsets[user + 1] - offsets[user])


@Kernel
def _draw_unrated_pairs(
    generator: Array, users: Array, rated: tuple[Array, Array, int, Array], pairs: Array
) -> None:
    """Turn each user's number into the key of a pair with an item that they have not rated."""
    for at in range(len(pairs)):
        pairs[at] = pairs[at] << 32 | _draw_unrated(generator, np.int64(users[pairs[at]]), rated)


@Kernel
def _shuffle(generator: Array, pool: Array, shuffled: Array) -> None:
    """Draw the whole pool as Python's `random.sample` does, which uses a word's high bits."""
    shift = 0
    for at in range(len(pool)):
        left = len(pool) - at
        while left >> (31 - shift) == 0:
            shift += 1
        drawn = left
        while drawn >= left:
            drawn = _word(generator) >> shift
        shuffled[at] = drawn
    # In a loop of its own, where the processor can fetch many of the scattered entries at once.
    for at in range(len(pool)):
        drawn = shuffled[at]
        shuffled[at], pool[drawn] = pool[drawn], pool[len(pool) - at - 1]
