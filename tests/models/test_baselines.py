"""These tests hold MostPop, Random, EASE and iALS to their formulas, on dense matrices."""

import tracemalloc

import numpy as np
import pytest

from moregin.core.errors import InputError
from moregin.models import ease, ials, selection
from moregin.models.matrix import Matrix
from moregin.models.multiples import noise_level
from support import cases
from support.components import trained

SHAPE = 45, 38


@pytest.fixture(autouse=True)
def several_blocks(monkeypatch):
    monkeypatch.setattr(ease, "BLOCK_ITEMS", 7)
    monkeypatch.setattr(ease, "BLOCK_USERS", 9)
    monkeypatch.setattr(ials, "GRAM_ROWS", 11)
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


@pytest.mark.parametrize(
    ("regularization", "feedback", "seen"),
    [
        (0.01, "ones", lambda r: 1.0 * ~np.isnan(r)),
        (3, "binary", lambda r: 1.0 * (r > 0)),
        (3, "log", lambda r: np.log(np.where(r > 0, 1 + r, 1))),
        (500, "rating", np.nan_to_num),
    ],
)
def test_ease_against_a_ridge_regression_for_each_item(
    ratings, dataset, regularization, feedback, seen
):
    rated, expected = seen(ratings), np.empty(SHAPE)
    for item in range(SHAPE[1]):
        others = np.delete(rated, item, axis=1)
        normal = others.T @ others + regularization * np.eye(SHAPE[1] - 1)
        expected[:, item] = others @ np.linalg.solve(normal, others.T @ rated[:, item])
    lists = trained(dataset, "EASE", threads=3, regularization=regularization, feedback=feedback)
    assert len(lists.items) == np.isnan(ratings).sum()
    assert lists.scores == pytest.approx(expected[lists.users, lists.items], rel=1e-5, abs=1e-6)


def test_ease_on_too_many_items_is_ease_on_the_most_rated(ratings, dataset, caplog):
    counts = (ratings > 0).sum(axis=0)
    kept = sorted(range(SHAPE[1]), key=lambda item: -counts[item])[:5]
    likes = 1.0 * (ratings[:, kept] > 0)
    inverse = np.linalg.inv(likes.T @ likes + 3 * np.eye(5))
    expected, strangers = np.zeros(SHAPE), ~likes.any(axis=1)
    expected[:, kept] = likes @ (np.eye(5) - inverse / inverse.diagonal())
    expected[np.ix_(strangers, kept)] = likes.mean(axis=0)
    lists = trained(dataset, "EASE", regularization=3, max_items=5)
    assert strangers.any() and len(lists.items) == np.isnan(ratings).sum()
    assert lists.scores == pytest.approx(expected[lists.users, lists.items], abs=1e-6)
    share = counts[kept].sum() / counts.sum()
    assert f"only the 5 most rated of 38 items, which hold {share:.1%}" in caplog.text


def test_ease_on_a_huge_catalogue_needs_the_memory_of_its_limit_and_warns_once(caplog):
    n, random = ease.MOST_ITEMS + 1, np.random.default_rng(0)
    train = [(item % 20, item, 1) for item in range(n)]
    train += [(20 + user, item, 1) for user, item in np.argwhere(random.random((9, 100)) < 0.5)]
    dataset = cases.dataset("A" * n, "x" * n, train)
    trained(cases.dataset("AA", "xx", [(0, 0, 1), (1, 1, 1)]), "EASE")  # This loads the kernels.
    tracemalloc.start()
    lists = trained(dataset, "EASE", max_items=100)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2**25 and (lists.lengths == 1000).all() and len(caplog.records) == 1


def test_ease_names_a_limit_that_fits_the_machine(dataset, monkeypatch):
    monkeypatch.setattr("moregin.core.memory.room", lambda: 3200)
    with pytest.raises(InputError, match="for 38 items.*`max_items` at 20 "):
        trained(dataset, "EASE")
    assert trained(dataset, "EASE", max_items=20).lengths.all()


def test_the_noise_level_is_about_the_largest_singular_value_of_noise():
    random = np.random.default_rng(0)
    noise = random.normal(size=(300, 120)) * (random.random((300, 120)) < 0.3)
    matrix = Matrix.of(*noise.nonzero(), noise[noise != 0], noise.shape)
    assert noise_level(matrix) == pytest.approx(np.linalg.norm(noise, 2), rel=0.05)


@pytest.mark.parametrize("model", ["EASE", "iALS"])
def test_a_multiple_is_the_number_that_the_docs_give(ratings, dataset, model):
    sides = (1 / SHAPE[0] ** 0.5 + 1 / SHAPE[1] ** 0.5) * (ratings > 0).sum() ** 0.5
    scale, values = (sides**2, {}) if model == "EASE" else (3 * sides, {"alpha": 2})
    multiple, number = (
        trained(dataset, model, regularization=given, **values) for given in ("0.7x", 0.7 * scale)
    )
    assert multiple.scores == pytest.approx(number.scores, abs=1e-5)


@pytest.mark.parametrize("model", ["EASE", "iALS"])
@pytest.mark.parametrize("value", [0, -1, 1e12, "0x", "x", "2 times", "nanx"])
def test_a_bad_regularization_is_refused(dataset, model, value):
    with pytest.raises(InputError, match="regularization: .* is not a number from"):
        trained(dataset, model, regularization=value)


def test_ease_stays_within_the_memory_that_it_declares():
    n = 1000
    dataset = cases.dataset("A" * n, "x" * n, [(item % 2, item, 1) for item in range(n)])
    trained(cases.dataset("AA", "xx", [(0, 0, 1), (1, 1, 1)]), "EASE")  # This loads the kernels.
    tracemalloc.start()
    trained(dataset, "EASE")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak == pytest.approx(ease.matrix_bytes(n, ease.Settings()), rel=0.15)
    assert ease.matrix_bytes(n, ease.Settings()) == 4 * n * n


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
