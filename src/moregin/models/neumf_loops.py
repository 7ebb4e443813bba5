"""NeuMF's work between the matrix products. Each loop replaces several passes of NumPy."""

import numpy as np

from moregin.compiled import Kernel
from moregin.core import Array

# Rows turn into columns a cache line at a time. Units lie a power of two apart, so sample by
# sample they would evict one another.
TILE = 16


@Kernel
def lay_out(users: Array, items: Array, first: Array, last: Array) -> None:
    """Rows of embeddings to columns: the MLP's input, and the GMF's products."""
    factors = users.shape[1] // 2
    for start in range(0, len(users), TILE):
        for f in range(np.uint64(factors)):
            other = f + np.uint64(factors)
            for sample in range(np.uint64(start), np.uint64(min(start + TILE, len(users)))):
                last[f, sample] = users[sample, f] * items[sample, f]
                first[f, sample], first[other, sample] = users[sample, other], items[sample, other]


@Kernel
def gather_gradients(
    users: Array, items: Array, on_first: Array, on_last: Array, for_users: Array, for_items: Array
) -> None:
    """`lay_out` backwards."""
    factors = users.shape[1] // 2
    for start in range(0, len(users), TILE):
        for f in range(np.uint64(factors)):
            other = f + np.uint64(factors)
            for sample in range(np.uint64(start), np.uint64(min(start + TILE, len(users)))):
                for_users[sample, f] = on_last[f, sample] * items[sample, f]
                for_items[sample, f] = on_last[f, sample] * users[sample, f]
                for_users[sample, other] = on_first[f, sample]
                for_items[sample, other] = on_first[other, sample]


@Kernel
def gate(values: Array, by: Array) -> None:
    """Zero the values where `by` is not positive: ReLU's gradient."""
    for unit in range(values.shape[0]):
        for sample in range(values.shape[1]):
            values[unit, sample] *= np.float32(by[unit, sample] > 0)


@Kernel
def rectify(values: Array) -> None:
    for unit in range(values.shape[0]):
        for sample in range(values.shape[1]):
            value = values[unit, sample]
            values[unit, sample] = np.float32(0) if value < 0 else value


@Kernel
def rectify_sums(item_parts: Array, user_part: Array, out: Array) -> None:
    for unit in range(item_parts.shape[0]):
        shift = user_part[unit]
        for item in range(item_parts.shape[1]):
            value = item_parts[unit, item] + shift
            out[unit, item] = np.float32(0) if value < 0 else value
