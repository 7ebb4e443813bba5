"""Training samples, exactly as Elliot 0.3.1 draws them.

Elliot calls NumPy's legacy `randint` once for each number, and Python's `random.sample` to
shuffle. Both run on the Mersenne Twister (Matsumoto and Nishimura 1998). The kernels here take
the same words from the same generator, so at Elliot's fixed seed, 42, the samples are Elliot's.
"""

import random
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from moregin.core.compiled import Kernel
from moregin.core.types import Array, entry_rows, pair_keys, ranks_in_rows, start_offsets
from moregin.models import set_order
from moregin.models.matrix import TrainingView

# A generator is one array: the twister's state, its 624 output words, and the next word's index.
STATE_WORDS, TWIST_DISTANCE = 624, 397
NEXT = 2 * STATE_WORDS
FILTER_BITS_PER_RATING = 16


class Sampler:
    """A sampler draws one epoch of samples after another.

    Its users and items are the rows and columns of the training view.
    """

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
        """Draw BPRMF's epoch: as many rows of (user, positive item, negative item) as ratings."""
        # Elliot would search for ever for a negative item of a user who has rated every item.
        users = self._view.users_by_appearance
        lengths = self._ratings.lengths[users]
        users = users[(lengths > 0) & (lengths < self._ratings.n_columns)]
        samples = np.empty((len(self._items) if len(users) else 0, 3), np.uint32)
        _draw_triples(self._numpy, users, self._rated, self._items, samples)
        return samples

    def ratings(self) -> tuple[Array, Array, Array]:
        """Draw SVDpp's epoch, which has as many samples as there are ratings.

        A sample is a uniformly drawn user and one of their ratings. The three arrays hold the
        users, the items and the ratings.
        """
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
        elliot_users = self._positives >> 32
        elliot_users = elliot_users[
            ratings.lengths[by_appearance][elliot_users] < ratings.n_columns
        ]
        unrated = np.repeat(elliot_users, negatives)
        _draw_unrated_pairs(self._numpy, by_appearance, self._rated, unrated)
        pool = np.concatenate([self._positives * 2 + 1, set_order.of_triples(unrated, 0) * 2])
        samples = np.empty_like(pool)
        _shuffle(self._python, pool, samples)
        users, items = by_appearance[samples >> 33], (samples >> 1).astype(np.uint32)
        return users, items, (samples & 1).astype(np.float32)

    @cached_property
    def _values(self) -> Array:
        """The ratings in the order of `_items`."""
        ratings = self._ratings
        keys = pair_keys(ratings.rows, ratings.columns)
        return ratings.values[np.searchsorted(keys, pair_keys(ratings.rows, self._items))]

    @cached_property
    def _positives(self) -> Array:
        """The rated pairs' keys, with Elliot's user numbers and in its set's order."""
        users = self._view.users_by_appearance
        offsets = start_offsets(self._ratings.lengths[users])
        elliot_users = entry_rows(offsets)
        entries = self._ratings.offsets[users][elliot_users] + ranks_in_rows(offsets)
        return set_order.of_triples(pair_keys(elliot_users, self._items[entries]), 1)


def _generator(state: ArrayLike) -> Array:
    generator = np.full(NEXT + 1, NEXT, np.uint32)
    generator[:STATE_WORDS] = state
    return generator


@Kernel
def _twist(generator: Array) -> None:
    """Advance the state, and temper it into the next 624 words."""
    wrap_at = STATE_WORDS - TWIST_DISTANCE
    for index in range(wrap_at):
        generator[index] = _twisted(
            generator[index], generator[index + 1], generator[index + TWIST_DISTANCE]
        )
    for index in range(STATE_WORDS - 1 - wrap_at):
        current = index + wrap_at
        generator[current] = _twisted(generator[current], generator[current + 1], generator[index])
    last = STATE_WORDS - 1
    generator[last] = _twisted(generator[last], generator[0], generator[TWIST_DISTANCE - 1])
    for index in range(STATE_WORDS):
        word = generator[index] ^ (generator[index] >> 11)
        word ^= (word << 7) & 0x9D2C5680
        word ^= (word << 15) & 0xEFC60000
        generator[STATE_WORDS + index] = word ^ (word >> 18)
    generator[NEXT] = STATE_WORDS


@Kernel
def _twisted(current: int, following: int, distant: int) -> int:
    """Return the new value of one state word, by the Mersenne Twister's recurrence."""
    joined = (current & 0x80000000) | (following & 0x7FFFFFFF)
    return distant ^ (joined >> 1) ^ ((joined & 1) * 0x9908B0DF)


@Kernel
def _word(generator: Array) -> int:
    """Return the generator's next random 32-bit word."""
    if generator[NEXT] == NEXT:
        _twist(generator)
    position = generator[NEXT]
    generator[NEXT] = position + 1
    return generator[position] & 0xFFFFFFFF  # The mask makes it a signed 64-bit integer.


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
    """Set a bit for each rated pair. Pairs may share a bit, so only a clear bit is conclusive."""
    for user in range(len(offsets) - 1):
        for entry in range(offsets[user], offsets[user + 1]):
            cell = user * n_items + np.int64(columns[entry])
            bits[(cell >> 3) & (len(bits) - 1)] |= 1 << (cell & 7)


@Kernel
def _draw_unrated(generator: Array, user: int, rated: tuple[Array, Array, int, Array]) -> int:
    """Draw items until one is not rated by the user, and return that one."""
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
    generator: Array,
    users: Array,
    rated: tuple[Array, Array, int, Array],
    items: Array,
    samples: Array,
) -> None:
    """Fill in each sample's user, their positive item, and their negative item."""
    offsets = rated[0]
    for sample in range(len(samples)):
        user = np.int64(users[_randint(generator, len(users))])
        samples[sample, 0] = user
        samples[sample, 1] = offsets[user] + _randint(generator, offsets[user + 1] - offsets[user])
        samples[sample, 2] = _draw_unrated(generator, user, rated)
    # In a loop of its own, the processor can fetch many of the scattered items at once.
    for sample in range(len(samples)):
        samples[sample, 1] = items[samples[sample, 1]]


@Kernel
def _draw_ratings(
    generator: Array, users: Array, offsets: Array, drawn_users: Array, entries: Array
) -> None:
    """Fill in each sample's user and the position of its rating."""
    for sample in range(len(entries)):
        user = np.int64(users[_randint(generator, len(users))])
        drawn_users[sample] = user
        entries[sample] = offsets[user] + _randint(generator, offsets[user + 1] - offsets[user])


@Kernel
def _draw_unrated_pairs(
    generator: Array, users: Array, rated: tuple[Array, Array, int, Array], pairs: Array
) -> None:
    """Turn each user's number into the key of a pair with an item that they have not rated."""
    for index in range(len(pairs)):
        pairs[index] = pairs[index] << 32 | _draw_unrated(
            generator, np.int64(users[pairs[index]]), rated
        )


@Kernel
def _shuffle(generator: Array, pool: Array, shuffled: Array) -> None:
    """Draw the whole pool as Python's `random.sample` does, which uses a word's high bits."""
    shift = 0
    for index in range(len(pool)):
        remaining = len(pool) - index
        while remaining >> (31 - shift) == 0:
            shift += 1
        drawn = remaining
        while drawn >= remaining:
            drawn = _word(generator) >> shift
        shuffled[index] = drawn
    # A separate loop lets the processor fetch many of the scattered entries at once.
    for index in range(len(pool)):
        drawn = shuffled[index]
        shuffled[index], pool[drawn] = pool[drawn], pool[len(pool) - index - 1]
