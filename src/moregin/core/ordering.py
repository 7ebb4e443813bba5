"""The order of `numpy.lexsort` for rows that belong to users, in a fraction of its time."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

BLOCK_ROWS = 2**14  # A block of this many stays in the cache.


def order_within_users(users: NDArray[Any], keys: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Return the order of rows by user, then by each key in turn, and then as they stand."""
    if len(users) <= BLOCK_ROWS or any(np.isnan(key.min()) for key in keys):
        return np.lexsort((*reversed(keys), users))
    order = np.arange(len(users))
    if (users[1:] < users[:-1]).any():
        # NumPy sorts plain integers far faster than it finds a stable order.
        order |= np.left_shift(users, 32, dtype=np.int64)
        order.sort()
        order &= 2**32 - 1
        users = users[order]
    starts = np.unique(np.searchsorted(users, users[::BLOCK_ROWS]))
    for start, stop in pairwise([*starts, len(users)]):
        _sort_block(order[start:stop], users[start:stop], keys)
    return order


def _sort_block(rows: NDArray[Any], users: NDArray[Any], keys: Sequence[NDArray[Any]]) -> None:
    """Sort some users' rows in place. Each key is used only where rows are still tied."""
    tied = users[1:] == users[:-1]
    for key in (*keys, None):
        values = rows.copy() if key is None else key[rows]
        if (tied & (values[1:] < values[:-1])).any():
            follows = np.append(False, tied)
            places = np.flatnonzero(follows | np.append(tied, False))
            # Runs are numbered in the smallest type, which for 16 bits gets a radix sort.
            runs = np.cumsum(~follows[places], dtype=np.min_scalar_type(len(places)))
            by_value = np.argsort(values[places])
            moved = places[by_value[np.argsort(runs[by_value], kind="stable")]]
            rows[places], values[places] = rows[moved], values[moved]
        tied &= values[1:] == values[:-1]
        if not tied.any():
            return
