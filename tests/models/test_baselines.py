"""These tests hold MostPop, Random, EASE and iALS to their formulas, on dense matrices."""

import tracemalloc

import numpy as np
import pytest

from moregin.errors import InputError
from moregin.models import ease, ials, selection
from support import cases
from support.components import trained

SHAPE = 45, 38


@pytest.fixture(autouse=True)
def several_blocks(monkeypatch):
    monkeypatch.setattr(ease, "BLOCK_ROWS", 7)
    monkeypatch.setattr(ials, "BLOCK_ROWS", 7)
    monkeypatch.setattr(selection, "BLOCK_CELLS", 200)


@pytest.fixture(scope="module")
def ratings():
    """Ratings from -1 to 5, and NaN where there is none."""
    random = np.random.default_rng(0)
    return np.where(random.random(SHAPE) < 0.3, random.integers(-1, 6, SHAPE), np.nan)


@pytest.fixture(scope="module")
def dataset(ratings):
    train = [(*at, ratings[tuple(at)]) for at in np.argwhere(~np.isnan(ratings))]
    return cases.dataset("A" * SHAPE[1], "x" * SHAPE[1], train)


def test_most_pop_ranks_unseen_items_by_their_number_of_ratings():
    train = [(0, 2, 1), (1, 2, 1), (2, 2, 1), (1, 1, 1), (2, 1, 1), (2, 0, 5), (3, 3, 5)]
    lists = trained(cases.dataset("AAAAA", "xxxxx", train), "MostPop")
    assert cases.rows_of(lists) == [[1, 0, 3], [0, 3], [3], [2, 1, 0]]
    assert lists.scores[-3:].tolist() == [3, 2, 1]


def test_random_lists_every_item_about_equally_often():
    train = [(user, user % 20, 1) for user in range(2000)]
    lists = trained(cases.dataset("A" * 20, "x" * 20, train), "Random", top_n=5)
    assert np.abs(np.bincount(lists.items) - 500).max() < 80  # four standard deviations
    assert len({*map(tuple, cases.rows_of(lists))}) > 1990


@pytest.mark.parametrize("regularization", [0.01, 3, 500])
def test_ease_against_a_ridge_regression_for_each_item(ratings, dataset, regularization):
    rated, expected = 1.0 * ~np.isnan(ratings), np.empty(SHAPE)
    for item in range(SHAPE[1]):
        others = np.delete(rated, item, axis=1)
        normal = others.T @ others + regularization * np.eye(SHAPE[1] - 1)
        expected[:, item] = others @ np.linalg.solve(normal, others.T @ rated[:, item])
    lists = trained(dataset, "EASE", threads=3, regularization=regularization)
    assert len(lists.items) == np.isnan(ratings).sum()
    assert lists.scores == pytest.approx(expected[lists.users, lists.items], rel=1e-5, abs=1e-6)


def test_ease_refuses_too_many_items_before_it_allocates_their_matrix():
    n = ease.MOST_ITEMS + 1
    dataset = cases.dataset("A" * n, "x" * n, [(item % 2, item, 1) for item in range(n)])
    tracemalloc.start()
    with pytest.raises(InputError, match="30,001 items in training is above its limit of 30,000"):
        trained(dataset, "EASE")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2**25 and ease.matrix_bytes(n) == 0


def test_ease_stays_within_the_memory_that_it_declares():
    n = 600
    dataset = cases.dataset("A" * n, "x" * n, [(item % 2, item, 1) for item in range(n)])
    trained(cases.dataset("AA", "xx", [(0, 0, 1), (1, 1, 1)]), "EASE")  # This loads the kernels.
    tracemalloc.start()
    trained(dataset, "EASE")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak == pytest.approx(ease.matrix_bytes(n), rel=0.1)


@pytest.mark.parametrize(
    ("confidence", "growth", "factors"),
    [("linear", lambda r: r, 5), ("log", lambda r: np.log(1 + r), 20), ("constant", np.sign, 16)],
)
def test_ials_against_dense_solves(ratings, dataset, confidence, growth, factors):
    positive = np.where(ratings > 0, ratings, 0)
    preferences, confidences = 1.0 * (positive > 0), 1 + 2 * growth(positive)

    def solved(fixed, preferences, confidences):
        return np.array(
            [
                np.linalg.solve(
                    fixed.T @ np.diag(c) @ fixed + 3 * np.eye(factors), fixed.T @ np.diag(c) @ p
                )
                for p, c in zip(preferences, confidences, strict=True)
            ]
        )

    items = np.random.default_rng(7).normal(0, 0.1, (SHAPE[1], factors))
    for _ in range(3):
        users = solved(items, preferences, confidences)
        items = solved(users, preferences.T, confidences.T)
    values = {"epochs": 3, "factors": factors, "alpha": 2, "regularization": 3, "steps": 40}
    lists = trained(dataset, "iALS", seed=7, threads=3, confidence=confidence, **values)
    assert lists.scores == pytest.approx((users @ items.T)[lists.users, lists.items], abs=1e-4)
    assert lists.scores.std() > 0.1


@pytest.mark.parametrize("model", ["Random", "EASE", "iALS"])
def test_the_bytes_are_the_same_on_any_number_of_threads(dataset, model):
    runs = [trained(dataset, model, threads=threads) for threads in (1, 2, 5)]
    assert len({lists.items.tobytes() + lists.scores.tobytes() for lists in runs}) == 1
