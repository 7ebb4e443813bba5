"""NeuMF joins generalised matrix factorisation (GMF) with a multi-layer perceptron (MLP).

It comes from He, Liao, Zhang, Nie, Hu and Chua (2017), "Neural Collaborative Filtering".

With f factors, the MLP has layers of 4f, 2f and f ReLU units. Adam minimises the cross-entropy of
predicting whether a user rated an item.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from moregin.components import Between, ElliotModel
from moregin.core.types import Array
from moregin.models import neumf_loops as loops
from moregin.models.adam import Dense, Embedding, Schedule
from moregin.models.feedback import UnaryFeedback
from moregin.models.glorot import Glorot
from moregin.models.matrix import TrainingView
from moregin.models.sampling import Sampler
from moregin.models.scoring import scoring_model
from moregin.models.selection import Scorer

ITEMS_PER_CHUNK = 512  # The activations of this many items stay in the cache.


@dataclass(frozen=True)
class Settings:
    """The settings of NeuMF.

    Attributes:
        epochs: The number of passes over the ratings and their negative samples.
        factors: The number of latent factors, in the GMF and in the MLP alike.
        batch_size: The number of samples in one step of Adam.
        lr: Adam's learning rate.
        m: The number of negative (unrated) items drawn for each rating in an epoch.
        feedback: With `binary` a rating above 0 makes an item positive, and with `ones` any does.
    """

    epochs: Annotated[int, Between(1, 10_000)] = 10
    factors: Annotated[int, Between(1, 256)] = 12
    batch_size: Annotated[int, Between(1, 1_000_000)] = 512
    lr: Annotated[float, Between(0, 100)] = 0.0025
    m: Annotated[int, Between(0, 100)] = 1
    feedback: UnaryFeedback = "binary"


class Network:
    """The network holds the dense layers, whose weights are views of one flat vector.

    A user's or item's row is its GMF factors, then its MLP factors. Activations are units x
    samples, with a last row of ones, so a layer's bias is its last column of weights.
    """

    def __init__(self, factors: int, glorot: Glorot, dtype: type = np.float32) -> None:
        f = self.factors = factors
        self._shapes = [(2 * f, 4 * f), (4 * f, 2 * f), (2 * f, f), (2 * f, 1)]
        layers = [np.pad(glorot.table(*shape).T, ((0, 0), (0, 1))) for shape in self._shapes]
        self.weights: Array = np.concatenate([layer.ravel() for layer in layers]).astype(dtype)
        self.layers = self._views(self.weights)
        self._inputs: list[Array] = []

    def _views(self, flat: Array) -> list[Array]:
        """Split a flat vector into a matrix for each layer, without copying it."""
        ends = np.cumsum([(fan_in + 1) * fan_out for fan_in, fan_out in self._shapes])
        parts = np.split(flat, ends[:-1])
        return [part.reshape(shape[1], -1) for part, shape in zip(parts, self._shapes, strict=True)]

    def _prepare(self, size: int) -> None:
        """Allocate the buffers for a batch of this size, unless the last batch had the same."""
        if not self._inputs or self._inputs[0].shape[1] != size:
            dtype = self.weights.dtype
            self._inputs = [np.ones((fan_in + 1, size), dtype) for fan_in, _ in self._shapes]
            self._gradient = np.zeros_like(self.weights)
            self._layer_gradients = self._views(self._gradient)

    def logits(self, users: Array, items: Array) -> Array:
        """Return the logit of each pair of embedding rows, and keep the layers' inputs."""
        f = self.factors
        self._prepare(len(users))
        first, second, third, last = self._inputs
        loops.fill_inputs(users, items, first, last)
        outputs = second[:-1], third[:-1], last[f:-1]
        for layer, inputs, out in zip(self.layers, self._inputs, outputs, strict=False):
            loops.relu(np.dot(layer, inputs, out=out))
        return self.layers[3][0] @ last

    def gradients(self, users: Array, items: Array, labels: Array) -> tuple[Array, Array, Array]:
        """Return the mean cross-entropy's gradients for the user rows, item rows and weights.

        The next call may overwrite the gradient of the weights.
        """
        f = self.factors
        logit_gradient = (_sigmoid(self.logits(users, items)) - labels) / len(labels)
        np.dot(self._inputs[3], logit_gradient, out=self._layer_gradients[3][0])
        last_input_gradient = self.layers[3][0, :-1, None] * logit_gradient
        backpropagated, outputs = last_input_gradient[f:], self._inputs[3][f:-1]
        for depth in (2, 1, 0):
            loops.relu_gradient(backpropagated, outputs)
            np.dot(backpropagated, self._inputs[depth].T, out=self._layer_gradients[depth])
            backpropagated, outputs = (
                self.layers[depth][:, :-1].T @ backpropagated,
                self._inputs[depth][:-1],
            )
        user_gradients, item_gradients = np.empty_like(users), np.empty_like(items)
        loops.gather_gradients(
            users, items, backpropagated, last_input_gradient, user_gradients, item_gradients
        )
        return user_gradients, item_gradients, self._gradient

    def scorer(self, users: Array, items: Array) -> Scorer:
        """Return a scorer, given the embedding rows of all users and all items.

        Before its ReLU, the first layer is a user's part plus an item's part, so each part is
        computed only once.
        """
        f = self.factors
        first, second, third, (last,) = self._views(self.weights.copy())
        user_parts = users[:, f:] @ first[:, :f].T
        item_parts = first[:, f:-1] @ items[:, f:].T + first[:, -1:]
        starts = range(0, len(items), ITEMS_PER_CHUNK)
        chunks = [item_parts[:, start : start + ITEMS_PER_CHUNK].copy() for start in starts]
        weighted_items = np.ascontiguousarray((items[:, :f] * last[:f]).T)

        def block(rows: Array) -> Array:
            logits = users[rows, :f] @ weighted_items
            for column, chunk in zip(starts, chunks, strict=True):
                hidden_1, hidden_2, hidden_3 = (
                    np.ones((n * f + 1, chunk.shape[1]), np.float32) for n in (4, 2, 1)
                )
                for row, user_part in zip(logits, user_parts[rows], strict=True):
                    loops.relu_of_sums(chunk, user_part, hidden_1)
                    loops.relu(np.dot(second, hidden_1, out=hidden_2[:-1]))
                    loops.relu(np.dot(third, hidden_2, out=hidden_3[:-1]))
                    row[column : column + ITEMS_PER_CHUNK] += last[f:] @ hidden_3
            return _sigmoid(logits)

        return Scorer(block)


def _sigmoid(logits: Array) -> Array:
    return 1 / (1 + np.exp(np.minimum(-logits, 40)))  # The cap avoids slow subnormal numbers.


def fit(view: TrainingView, settings: Settings, seed: int, _: int) -> Iterator[Scorer]:
    """Train the model, and yield its scorer after each epoch."""
    view = view.likes(settings.feedback)
    ratings, factors, size = view.ratings, settings.factors, settings.batch_size
    max_batches = len(ratings.values) * (1 + settings.m) // size + 1
    schedule = Schedule(settings.lr, settings.epochs * max_batches)
    glorot, sampler = Glorot(seed), Sampler(view, seed)
    user_rows, item_rows = (
        np.hstack([glorot.table(n, factors), glorot.table(n, factors)]) for n in ratings.shape
    )
    user_table = Embedding(view.from_elliots_order(user_rows), schedule)
    item_table = Embedding(item_rows, schedule)
    network = Network(factors, glorot)
    weights = Dense(network.weights, schedule)
    for _ in range(settings.epochs):
        drawn_users, drawn_items, labels = sampler.labelled_pairs(settings.m)
        for start in range(0, len(labels), size):
            batch = slice(start, start + size)
            users, items = drawn_users[batch], drawn_items[batch]
            user_gradients, item_gradients, weight_gradients = network.gradients(
                user_table.read(users), item_table.read(items), labels[batch]
            )
            user_table.step(users, user_gradients)
            item_table.step(items, item_gradients)
            weights.step(weight_gradients)
        yield network.scorer(user_table.read_all(), item_table.read_all())


# Even with the same initial weights and samples, a rounding error can switch a ReLU on or off,
# after which the two engines' weights differ more and more.
_IN_ELLIOT = ElliotModel("NeuMF", {"factors": "mf_factors"}, draws_unrated=True, same_lists=False)
NEUMF = scoring_model(fit, Settings, seeded=True, elliot=_IN_ELLIOT)
