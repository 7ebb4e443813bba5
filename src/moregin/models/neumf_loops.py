"""NeuMF's work between the matrix products.

Each loop replaces several passes of NumPy over the same array.
"""

import numpy as np

from moregin.core.compiled import Kernel
from moregin.core.types import Array

# Transpose this many samples, one cache line, at a time. The units' rows lie a power of two apart
# in memory, so writing one sample at a time would make them evict one another from the cache.
TILE = 16


@Kernel
def fill_inputs(users: Array, items: Array, first: Array, last: Array) -> None:
    """Write the MLP factors into `first` and the GMF products into `last`, a column per sample."""
    factors = users.shape[1] // 2
    for start in range(0, len(users), TILE):
        for f in range(np.uint64(factors)):
            mlp_f = f + np.uint64(factors)
            for sample in range(np.uint64(start), np.uint64(min(start + TILE, len(users)))):
                last[f, sample] = users[sample, f] * items[sample, f]
                first[f, sample], first[mlp_f, sample] = users[sample, mlp_f], items[sample, mlp_f]


@Kernel
def gather_gradients(
    users: Array,
    items: Array,
    first_input_gradient: Array,
    last_input_gradient: Array,
    user_gradients: Array,
    item_gradients: Array,
) -> None:
    """Backpropagate through `fill_inputs`, from the layers' inputs to the embedding rows."""
    factors = users.shape[1] // 2
    for start in range(0, len(users), TILE):
        for f in range(np.uint64(factors)):
            mlp_f = f + np.uint64(factors)
            for sample in range(np.uint64(start), np.uint64(min(start + TILE, len(users)))):
                user_gradients[sample, f] = last_input_gradient[f, sample] * items[sample, f]
                item_gradients[sample, f] = last_input_gradient[f, sample] * users[sample, f]
                user_gradients[sample, mlp_f] = first_input_gradient[f, sample]
                item_gradients[sample, mlp_f] = first_input_gradient[mlp_f, sample]


@Kernel
def relu_gradient(gradients: Array, activations: Array) -> None:
    """Backpropagate through a ReLU in place: zero the gradient of each inactive unit."""
    for unit in range(gradients.shape[0]):
        for sample in range(gradients.shape[1]):
            gradients[unit, sample] *= np.float32(activations[unit, sample] > 0)


@Kernel
def relu(values: Array) -> None:
    """Replace negative values with zero, in place."""
    for unit in range(values.shape[0]):
        for sample in range(values.shape[1]):
            # A product, since a conditional store is slow on AMD processors.
            values[unit, sample] *= np.float32(values[unit, sample] > 0)


@Kernel
def relu_of_sums(item_parts: Array, user_part: Array, out: Array) -> None:
    """Write the first layer's activations for one user and a chunk of items into `out`."""
    for unit in range(item_parts.shape[0]):
        shift = user_part[unit]
        for item in range(item_parts.shape[1]):
            value = item_parts[unit, item] + shift
            out[unit, item] = np.float32(0) if value < 0 else value
