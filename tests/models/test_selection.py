"""The selection of each row's best, and the sparse product, against dense arrays and a full sort."""

import numpy as np
import pytest

from moregin.components import Model, running
from moregin.components.lookup import resolve_instance
from moregin.core.types import Dataset, Interactions, Labels
from moregin.models import selection
from moregin.models.matrix import Matrix
from moregin.models.products import multiplied
from moregin.models.selection import Scorer, best_of_each_row
from support import cases

ODD = [-2.5, -1e-30, -0.0, 0.0, 1e-30, 3, np.nan, np.inf, -np.inf]


def sparse(cells):
    return Matrix.of(*cells.nonzero(), cells[cells != 0], cells.shape)


@pytest.mark.parametrize("form", ["dense", "some columns", "sparse"])
@pytest.mark.parametrize("seed", range(12))
def test_selection_against_a_full_sort(form, seed, monkeypatch):
    monkeypatch.setattr(selection, "BLOCK_CELLS", 1000)
    random = np.random.default_rng(seed)
    shape, n = (11, random.choice([1, 30, 700])), random.choice([1, 5, 26, 800])
    scores = random.choice(ODD, shape) if seed % 2 else random.normal(seed % 3, 1, shape)
    scores = np.where(random.random(shape) < random.random((11, 1)), scores, 0).astype(np.float32)
    columns = np.flatnonzero(random.random(shape[1]) < 0.6) if form == "some columns" else None
    if columns is not None:
        scores[:, np.setdiff1d(range(shape[1]), columns)] = 0
    held = scores.copy() if columns is None else scores[:, columns]
    block = sparse(scores).take if form == "sparse" else held.__getitem__
    sharing, shared = random.random(11) < 0.3, random.integers(-2, 3, shape[1]).astype(float)
    scores[sharing] = shared
    seen, rows = random.random(shape) < random.random((11, 1)) ** 3, np.arange(1, 11)

    scorer = Scorer(block, columns=columns, shared=(sharing, shared))
    best = best_of_each_row(scorer, rows, sparse(seen), n, threads=2)
    scores[~np.isfinite(scores)] = -np.inf
    orders = np.argsort(-scores, axis=1, kind="stable")
    assert cases.rows_of(best) == [
        orders[row][~seen[row][orders[row]]][:n].tolist() for row in rows
    ]
    assert np.array_equal(best.scores, scores[rows[best.users], best.items])


@pytest.mark.parametrize("density", [0.01, 0.1, 0.9])
def test_the_sparse_product_against_a_dense_one(density):
    random = np.random.default_rng(0)
    left, right = (
        random.integers(-2, 3, shape) * (random.random(shape) < density)
        for shape in ((30, 40), (40, 200))
    )
    found = multiplied(sparse(left), sparse(right))
    assert np.array_equal(found.dense(), left @ right) and found.values.all()


@pytest.mark.parametrize("model", ["MostPop", "ItemKNN", "UserKNN"])
def test_a_sparse_model_computes_no_more_scores_than_the_ratings_lead_to(model, monkeypatch):
    n, sizes, find = 20_000, [], selection._find_contenders
    monkeypatch.setattr(
        selection,
        "_find_contenders",
        lambda *given: sizes.append(len(given[0].bits)) or find(*given),
    )
    users = np.repeat(np.arange(n, dtype=np.int32), 2)
    train = Interactions(users, np.roll(users, 1), np.ones(2 * n))
    names, none = list(map(str, range(n))), Labels.none(n)
    data = Dataset(names, names, none, none, train, train.take(np.arange(0)))
    instance = resolve_instance(Model, model, {"neighbors": 5} if "KNN" in model else {})
    lists = running.recommend(instance, data, 0, 3)
    assert (lists.lengths == 3).all() and sum(sizes) <= (0 if model == "MostPop" else 10 * n)
