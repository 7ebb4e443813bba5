"""Initial weights, bit for bit as TensorFlow 2.3 draws them.

The uniform distribution comes from Glorot and Bengio (2010), "Understanding the Difficulty of
Training Deep Feedforward Neural Networks".
"""

import random

import numpy as np

from moregin.core.types import Array

# The constants of the Philox4x32-10 generator (Salmon et al. 2011).
MULTIPLIERS = np.array([[0xD2511F53], [0xCD9E8D57]], np.uint64)
KEY_STEPS = np.array([[0x9E3779B9], [0xBB67AE85]], np.uint32)
ROUNDS = 10


class Glorot:
    """Tables of weights, drawn in turn as TensorFlow does after `set_seed(seed)`."""

    def __init__(self, seed: int) -> None:
        self._seed, self._streams = seed, random.Random(seed)

    def table(self, rows: int, columns: int) -> Array:
        """Draw the next table, in single precision."""
        # TensorFlow reduces both seeds by the largest 32-bit integer.
        stream = self._streams.randint(0, 2**31 - 1) % (2**31 - 1)
        words = philox(self._seed % (2**31 - 1), stream, rows * columns)
        uniform = (words & 0x7FFFFF | 0x3F800000).view(np.float32) - 1
        limit = np.float32(np.sqrt(6 / (rows + columns)))
        return (uniform * (2 * limit) - limit).reshape(rows, columns)


def philox(key: int, stream: int, n_words: int) -> Array:
    """Return the first `n_words` random 32-bit words of a Philox4x32-10 stream.

    The stream's number is the third word of the generator's counter.
    """
    counters = np.zeros((4, -(-n_words // 4)), np.uint32)
    counters[0], counters[2] = np.arange(counters.shape[1]), stream
    keys = np.array([[key], [0]], np.uint32)
    for _ in range(ROUNDS):
        products = (counters[::2] * MULTIPLIERS)[::-1]
        counters[::2] = (products >> 32).astype(np.uint32) ^ counters[1::2] ^ keys
        counters[1::2] = products.astype(np.uint32)
        keys += KEY_STEPS
    return counters.T.ravel()[:n_words]
