"""NeuMF (He et al. 2017): GMF beside an MLP of 4f, 2f and f ReLU units, under cross-entropy."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from moregin.components import Between, ElliotModel
from moregin.core import Array
from moregin.models import neumf_loops as loops
from moregin.models.adam import Dense, Embedding, Schedule
from moregin.models.glorot import Glorot
from moregin.models.matrix import TrainingView
from moregin.models.sampling import Sampler
from moregin.models.scoring import scoring_model
from moregin.models.selection import Scorer

SCORED_TOGETHER = 512  # items, so that their activations stay in cache


@dataclass(frozen=True)
class Settings:
    epochs: Annotated[int, Between(1, 10_000)] = 10
    factors: Annotated[int, Between(1, 256)] = 12
    batch_size: Annotated[int, Between(1, 1_000_000)] = 512
    lr: Annotated[float, Between(0, 100)] = 0.0025
    m: Annotated[int, Between(0, 100)] = 1  # unrated items drawn for each rated one


class Network:
    """The dense layers, as views of one flat vector.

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
        ends = np.cumsum([(fan_in + 1) * fan_out for fan_in, fan_out in self._shapes])
        parts = np.split(flat, ends[:-1])
        return [part.reshape(shape[1], -1) for part, shape in zip(parts, self._shapes, strict=True)]

    def _prepare(self, size: int) -> None:
        if not self._inputs or self._inputs[0].shape[1] != size:
            dtype = self.weights.dtype
            self._inputs = [np.ones((fan_in + 1, size), dtype) for fan_in, _ in self._shapes]
            self._gradient = np.zeros_like(self.weights)
            self._layer_gradients = self._views(self._gradient)

    def logits(self, users: Array, items: Array) -> Array:
        f = self.factors
        self._prepare(len(users))
        first, second, third, last = self._inputs
        loops.lay_out(users, items, first, last)
        outputs = second[:-1], third[:-1], last[f:-1]
        for layer, given, out in zip(self.layers, self._inputs, outputs, strict=False):
            loops.rectify(np.dot(layer, given, out=out))
        return self.layers[3][0] @ last

    def gradients(self, users: Array, items: Array, labels: Array) -> tuple[Array, Array, Array]:
        """Of the mean cross-entropy, by the user rows, the item rows and the weights."""
        f = self.factors
        slope = (_sigmoid(self.logits(users, items)) - labels) / len(labels)
        np.dot(self._inputs[3], slope, out=self._layer_gradients[3][0])
        on_last = self.layers[3][0, :-1, None] * slope
        flow, outputs = on_last[f:], self._inputs[3][f:-1]
        for depth in (2, 1, 0):
            loops.gate(flow, outputs)
            np.dot(flow, self._inputs[depth].T, out=self._layer_gradients[depth])
            flow, outputs = self.layers[depth][:, :-1].T @ flow, self._inputs[depth][:-1]
        for_users, for_items = np.empty_like(users), np.empty_like(items)
        loops.gather_gradients(users, items, flow, on_last, for_users, for_items)
        return for_users, for_items, self._gradient

    def scorer(self, users: Array, items: Array) -> Scorer:
        """The first layer is a user's part plus an item's, so each is computed only once."""
        f = self.factors
        first, second, third, (last,) = self._views(self.weights.copy())
        user_parts = users[:, f:] @ first[:, :f].T
        item_parts = first[:, f:-1] @ items[:, f:].T + first[:, -1:]
        starts = range(0, len(items), SCORED_TOGETHER)
        chunks = [item_parts[:, start : start + SCORED_TOGETHER].copy() for start in starts]
        weighted_items = np.ascontiguousarray((items[:, :f] * last[:f]).T)

        def block(start: int, stop: int) -> Array:
            logits = users[start:stop, :f] @ weighted_items
            for column, chunk in zip(starts, chunks, strict=True):
                one, two, three = (
                    np.ones((n * f + 1, chunk.shape[1]), np.float32) for n in (4, 2, 1)
                )
                for row, user_part in zip(logits, user_parts[start:stop], strict=True):
                    loops.rectify_sums(chunk, user_part, one)
                    loops.rectify(np.dot(second, one, out=two[:-1]))
                    loops.rectify(np.dot(third, two, out=three[:-1]))
                    row[column : column + SCORED_TOGETHER] += last[f:] @ three
            return _sigmoid(logits)

        return block


def _sigmoid(logits: Array) -> Array:
    return 1 / (1 + np.exp(np.minimum(-logits, 40)))  # capped, to stay clear of subnormals


def fit(view: TrainingView, settings: Settings, seed: int, _: int) -> Iterator[Scorer]:
    """Train the model, and yield its scorer after each epoch."""
    ratings, factors, size = view.ratings, settings.factors, settings.batch_size
    most_batches = len(ratings.values) * (1 + settings.m) // size + 1
    schedule = Schedule(settings.lr, settings.epochs * most_batches)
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
            for_users, for_items, for_weights = network.gradients(
                user_table.read(users), item_table.read(items), labels[batch]
            )
            user_table.step(users, for_users)
            item_table.step(items, for_items)
            weights.step(for_weights)
        yield network.scorer(user_table.read_all(), item_table.read_all())


# From the same start and samples, rounding sends a ReLU the other way, and the engines drift apart.
_IN_ELLIOT = ElliotModel("NeuMF", {"factors": "mf_factors"}, draws_unrated=True, same_lists=False)
NEUMF = scoring_model(fit, Settings, seeded=True, elliot=_IN_ELLIOT)
