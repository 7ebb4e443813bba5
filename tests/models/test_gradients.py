from dataclasses import replace

import numpy as np
import pytest

from moregin.models import bprmf, neumf, svdpp
from moregin.models.adam import Dense, Embedding, Schedule
from moregin.models.glorot import Glorot
from moregin.models.matrix import TrainingView
from support import cases


def finite_differences(loss, values):
    slopes = np.zeros_like(values)
    for at in np.ndindex(values.shape):
        kept, ends = values[at], []
        for step in (1e-6, -1e-6):
            values[at] = kept + step
            ends.append(loss())
        values[at], slopes[at] = kept, (ends[0] - ends[1]) / 2e-6
    return slopes


@pytest.mark.parametrize(("variant", "factors"), [("elliot", 3), ("textbook", 3), ("elliot", 17)])
def test_svdpp(variant, factors):
    random, ratings = (
        np.random.default_rng(0),
        TrainingView.of(cases.random_case(0, 5, 12)[0]).ratings,
    )
    ratings = replace(ratings, values=ratings.values.astype(float))
    settings = svdpp.Settings(factors=factors, reg_w=0.3, reg_b=0.2, variant=variant)
    objective, users = svdpp.Objective(ratings, settings), np.array([0, 3, 3, 4], np.uint32)
    implicit, observed = (
        objective.aligned_zeros(ratings.n_columns, factors, float),
        random.uniform(1, 5, 4),
    )
    implicit[:, :factors] = random.normal(size=(ratings.n_columns, factors))
    at = svdpp.Parameters(*random.normal(size=(2, 4, factors + 1)), implicit, np.array([0.5]))

    def loss():
        total = 0
        for user, rating, p, q in zip(users, observed, at.users, at.items, strict=True):
            y = at.implicit[
                ratings.columns[ratings.offsets[user] : ratings.offsets[user + 1]], :factors
            ]
            pooled = y.mean(axis=0) if variant == "elliot" else y.sum(axis=0) / len(y) ** 0.5
            total += ((p[:-1] + pooled) @ q[:-1] + p[-1] + q[-1] + at.global_bias[0] - rating) ** 2
            if variant == "textbook":
                total += 0.3 * (p[:-1] @ p[:-1] + q[:-1] @ q[:-1] + (y**2).sum())
                total += 0.2 * (p[-1] ** 2 + q[-1] ** 2)
        return total / len(users)

    for ours, values in zip(objective.gradients(users, observed, at), at, strict=True):
        assert ours == pytest.approx(finite_differences(loss, values), abs=1e-5)


def plain_neumf(layers, user, item):
    f = len(user) // 2
    hidden = np.concatenate([user[f:], item[f:]])
    for layer in layers[:3]:
        hidden = np.maximum(layer[:, :-1] @ hidden + layer[:, -1], 0)
    logit = layers[3][0] @ np.concatenate([user[:f] * item[:f], hidden, [1]])
    return 1 / (1 + np.exp(-logit))


def test_neumf():
    random = np.random.default_rng(1)
    network = neumf.Network(3, Glorot(1), np.float64)
    network.weights += random.normal(0, 0.2, network.weights.shape)
    (users, items), labels = (
        random.normal(size=(2, 19, 6)),
        random.integers(2, size=19).astype(float),
    )

    def loss():
        chances = np.array(
            [plain_neumf(network.layers, *pair) for pair in zip(users, items, strict=True)]
        )
        return -np.mean(labels * np.log(chances) + (1 - labels) * np.log(1 - chances))

    for ours, values in zip(
        network.gradients(users, items, labels), (users, items, network.weights), strict=True
    ):
        assert ours == pytest.approx(finite_differences(loss, values), abs=1e-7)


def test_neumf_scores_with_the_network_that_it_trains():
    random = np.random.default_rng(2)
    network = neumf.Network(3, Glorot(1))
    network.weights += random.normal(0, 0.2, network.weights.shape)
    users, items = (
        random.normal(size=(n, 6)).astype(np.float32) for n in (3, neumf.ITEMS_PER_CHUNK + 5)
    )
    expected = [[plain_neumf(network.layers, user, item) for item in items] for user in users[1:]]
    assert network.scorer(users, items).block(np.arange(1, 3)) == pytest.approx(
        np.array(expected), abs=1e-5
    )


def test_a_small_bpr_step_follows_the_gradient():
    random = np.random.default_rng(3)
    users, items, biases = (
        random.normal(size=(1, 4)),
        random.normal(size=(2, 4)),
        random.normal(size=2),
    )

    def loss():
        margin = users[0] @ (items[0] - items[1]) + biases[0] - biases[1]
        penalty = (
            0.1 * biases @ biases + 0.2 * users[0] @ users[0] + [0.3, 0.4] @ (items**2).sum(axis=1)
        )
        return np.log1p(np.exp(-margin)) + penalty / 2

    moved = [part.copy() for part in (users, items, biases)]
    bprmf.descend(
        np.array([[0, 0, 1]], np.uint32), *moved, bprmf.Settings(1, 4, 1e-6, 0.1, 0.2, 0.3, 0.4)
    )
    for before, after in zip((users, items, biases), moved, strict=True):
        assert (before - after) / 1e-6 == pytest.approx(finite_differences(loss, before), abs=1e-4)


def test_lazy_adam_equals_adam_on_every_row_at_every_step():
    random, n_steps = np.random.default_rng(4), 900
    start, schedule = random.normal(size=(40, 5)).astype(np.float32), Schedule(0.01, n_steps)
    lazy, dense = Embedding(start, schedule), Dense(start.copy(), schedule)
    values, mean, square = start.astype(float), 0, 0
    for step in range(1, n_steps + 1):
        rows = random.integers(40 if step in (1, 800) else 30, size=6).astype(np.uint32)
        slopes, summed = (
            random.normal(size=(6, 5)).astype(np.float32),
            np.zeros((40, 5), np.float32),
        )
        assert lazy.read(rows) == pytest.approx(values[rows], abs=1e-4)
        np.add.at(summed, rows, slopes)
        mean, square = 0.9 * mean + 0.1 * summed, 0.999 * square + 0.001 * summed**2
        values -= (
            0.01 * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step) * mean / (np.sqrt(square) + 1e-7)
        )
        lazy.step(rows, slopes)
        dense.step(summed)
    assert lazy.read_all() == pytest.approx(values, abs=1e-4)
    assert dense.values == pytest.approx(values, abs=1e-4)


def test_lazy_adam_follows_adam_where_gradients_are_as_small_as_epsilon():
    schedule, row = Schedule(0.01, 60), np.zeros(1, np.uint32)
    lazy, dense = (
        Embedding(np.zeros((2, 1), np.float32), schedule),
        Dense(np.zeros(1, np.float32), schedule),
    )
    for step in range(60):
        gradient = np.full((1, 1), 1e-6 * (step == 0), np.float32)
        lazy.read(row + (step > 0))
        lazy.step(row + (step > 0), gradient)
        dense.step(gradient)
    assert lazy.read_all()[0] == pytest.approx(dense.values, rel=3e-4)
