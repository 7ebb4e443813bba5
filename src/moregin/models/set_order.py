"""CPython's order of a set, which decides the order of Elliot's samples.

A set is a hash table with open addressing, and is iterated slot by slot. The table is simulated
here, because that is many times faster than building sets of a million tuples, and because the
order then stays that of Elliot's Python 3.8 under any later Python.
"""

import numpy as np

from moregin.core.compiled import Kernel
from moregin.core.types import Array

EMPTY, PLAIN_INTEGER = -1, -1
SMALLEST_TABLE, LINEAR_PROBES, LARGE_SET = 8, 9, 50_000
# CPython hashes a tuple with these primes of xxHash.
PRIME_1, PRIME_2, PRIME_5 = (
    np.uint64(prime) for prime in (11400714785074694791, 14029467366897019727, 2870177450012600261)
)


def of_each_row(offsets: Array, values: Array) -> Array:
    """Reorder each row of distinct integers as `list(set(dict.fromkeys(row)))` would."""
    ordered = values.astype(np.int64)
    _order_rows(offsets, ordered, _table_for(int(np.diff(offsets).max())))
    return ordered


def of_triples(pairs: Array, label: int) -> Array:
    """Return the distinct `pair_keys` in the order of a set of the tuples (user, item, label)."""
    ordered = pairs.copy()
    return ordered[: _order(ordered, label, SMALLEST_TABLE, _table_for(len(pairs)))]


def _table_for(n_keys: int) -> Array:
    """Allocate enough slots for the largest hash table that `n_keys` keys can need."""
    return np.empty(8 * min(n_keys + 1, LARGE_SET) + 4 * n_keys, np.int64)


@Kernel
def _order_rows(offsets: Array, values: Array, table: Array) -> None:
    for row in range(len(offsets) - 1):
        keys, size = values[offsets[row] : offsets[row + 1]], SMALLEST_TABLE
        # A set that is made from a dict knows its size, and grows once, beforehand.
        if len(keys) * 5 >= (size - 1) * 3:
            size = _size_above(2 * len(keys))
        _order(keys, np.int64(PLAIN_INTEGER), size, table)


@Kernel
def _order(keys: Array, label: int, size: int, table: Array) -> int:
    """Add the keys in turn, write the set back to the front of `keys`, and return its length."""
    table[:size], used = EMPTY, 0
    for index in range(len(keys)):
        used += _add(keys[index], label, size, table)
        if used * 5 >= (size - 1) * 3:
            _collect(table, size, keys)
            size = _size_above(used * (2 if used > LARGE_SET else 4))
            table[:size] = EMPTY
            for earlier in range(used):
                _add(keys[earlier], label, size, table)
    _collect(table, size, keys)
    return used


@Kernel
def _size_above(bound: int) -> int:
    """Return the smallest table size, a power of two, that is greater than `bound`."""
    size = SMALLEST_TABLE
    while size <= bound:
        size *= 2
    return size


@Kernel
def _collect(table: Array, size: int, keys: Array) -> None:
    """Copy the table's keys to the front of `keys`, in the order of their slots."""
    filled = 0
    for slot in range(size):
        if table[slot] != EMPTY:
            keys[filled] = table[slot]
            filled += 1


@Kernel
def _add(key: int, label: int, size: int, table: Array) -> int:
    """Put a key into the table, and return 1 if it is new."""
    perturbation, mask = _hash(key, label), size - 1
    start = np.int64(perturbation) & mask
    while True:
        for slot in range(start, start + 1 + LINEAR_PROBES * (start + LINEAR_PROBES <= mask)):
            if table[slot] == EMPTY:
                table[slot] = key
                return 1
            if table[slot] == key:
                return 0
        perturbation >>= np.uint64(5)
        start = (start * 5 + 1 + np.int64(perturbation)) & mask


@Kernel
def _hash(key: int, label: int) -> np.uint64:
    """Return CPython's hash of the tuple (user, item, label), or of a plain integer key."""
    if label == PLAIN_INTEGER:
        return np.uint64(key)
    mixed = PRIME_5
    for part in (key >> 32, key & 0xFFFFFFFF, np.int64(label)):
        mixed += np.uint64(part) * PRIME_2
        mixed = ((mixed << np.uint64(31)) | (mixed >> np.uint64(33))) * PRIME_1
    return mixed + (np.uint64(3) ^ PRIME_5 ^ np.uint64(3527539))
