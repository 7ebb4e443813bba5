import numpy as np
import pytest

from moregin.components import Model, running
from moregin.components.lookup import resolve_instance
from moregin.core.types import Lists
from moregin.metrics.accuracy import NdcgSettings
from moregin.metrics.record import warn_if_no_better_than_random
from moregin.models import knn
from moregin.models.health import repair_scores
from support import cases
from support.components import MODELS, trained

PERSONAL = [name for name in MODELS if name not in ("MostPop", "Random")]


def nearest(vectors, count, with_self=True):
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = unit @ unit.T
    if not with_self:
        np.fill_diagonal(cosines, 0)
    return np.where(cosines >= np.sort(cosines, axis=1)[:, [-count]], cosines, 0)


@pytest.mark.parametrize(
    ("model", "values", "formula"),
    [
        ("ItemKNN", {}, lambda ratings: ratings @ nearest(ratings.T, 4).T),
        ("UserKNN", {"variant": "elliot"}, lambda ratings: nearest(ratings, 4).T @ ratings),
        ("UserKNN", {}, lambda ratings: nearest(ratings, 4, False) @ ratings),
    ],
)
def test_knn_against_dense_algebra(model, values, formula, monkeypatch):
    monkeypatch.setattr(knn, "CHUNK_CELLS", 30)
    random = np.random.default_rng(0)
    ratings = random.uniform(1, 5, (25, 18)) * (random.random((25, 18)) < 0.4)
    dataset = cases.dataset(
        "A" * 18, "x" * 18, [(*at, ratings[tuple(at)]) for at in np.argwhere(ratings)]
    )
    lists = trained(dataset, model, neighbors=4, feedback="rating", **values)
    assert len(lists.items) == (ratings == 0).sum()
    assert lists.scores == pytest.approx(formula(ratings)[lists.users, lists.items], rel=1e-5)


@pytest.mark.parametrize("model", MODELS)
def test_five_items_four_seen_give_one_recommendation(model):
    train = [(0, item, 3) for item in range(4)] + [(2, item, 4) for item in range(5)]
    lists = trained(cases.dataset("AAAAAA", "xxxxxx", train), model, top_n=3)
    assert cases.rows_of(lists) == [[4], [], []]  # nobody has rated item 5, and user 2 all others
    assert np.isfinite(lists.scores).all()


@pytest.fixture(scope="module")
def two_clusters():
    return cases.synthetic_split(users=300, items=300, ratings=12_000, clusters=2)


@pytest.fixture(scope="module")
def opposed_tastes():
    """Two clusters that like opposite halves of the items, so that all are about equally popular."""
    random, train, test = np.random.default_rng(0), [], []
    for user in range(400):
        liked, disliked = (random.permutation(40) * 2 + (user + side) % 2 for side in (0, 1))
        train += [(user, item, 5) for item in liked[:20]] + [
            (user, item, 1) for item in disliked[:4]
        ]
        test += [(user, item, 5) for item in liked[20:]]
    return cases.dataset("A" * 80, "x" * 80, train, test)


@pytest.mark.parametrize(
    ("model", "values"), [*((name, {}) for name in PERSONAL), ("SVDpp", {"variant": "elliot"})]
)
def test_each_model_beats_random_lists_on_two_taste_clusters(opposed_tastes, model, values, caplog):
    lists = trained(opposed_tastes, model, 10, **values)
    warn_if_no_better_than_random(opposed_tastes, lists, 10, NdcgSettings())
    assert "no better than chance" not in caplog.text
    # Any ranking that is the same for all users, such as popularity, gives at most about a half.
    assert (lists.items % 2 == lists.users % 2).mean() > 0.8


def test_a_model_that_learns_nothing_is_flagged(two_clusters, caplog):
    warn_if_no_better_than_random(
        two_clusters, trained(two_clusters, "BPRMF", lr=0.0, epochs=1), 10, NdcgSettings()
    )
    assert "no better than chance" in caplog.text


@pytest.mark.parametrize("model", MODELS)
def test_lists_depend_on_the_seed_but_not_on_threads(two_clusters, model):
    quick = {"epochs": 1} if MODELS[model].each_epoch else {}
    one, two, other = (
        trained(two_clusters, model, 50, *run, **quick) for run in ((1, 1), (1, 2), (2, 1))
    )
    assert one.items.tobytes() + one.scores.tobytes() == two.items.tobytes() + two.scores.tobytes()
    assert (one.items != other.items).any() == MODELS[model].seeded


def test_divergence_is_reported_and_still_gives_lists(two_clusters, caplog):
    lists = trained(
        two_clusters,
        "BPRMF",
        10,
        lr=1.346,
        user_regularization=1.575,
        negative_item_regularization=1.624,
    )
    assert "diverged" in caplog.text
    assert np.isfinite(lists.scores).all() and (lists.lengths == 10).all()


def test_constant_and_broken_scores(caplog):
    lists = repair_scores(Lists(np.array([0, 3, 5]), np.arange(5), np.array([4, 2, -np.inf, 1, 1])))
    assert lists.scores.tolist() == [4, 2, 2, 1, 1]
    assert "1 of 2 users have the same score" in caplog.text


@pytest.mark.parametrize("model", [name for name, model in MODELS.items() if model.each_epoch])
def test_each_epoch_of_one_training_is_a_training_of_that_length(two_clusters, model):
    by_epoch = running.recommend_at_each_epoch(
        resolve_instance(Model, model, {"epochs": 3}), two_clusters, 1, 10
    )
    assert len(by_epoch) == 3
    for epochs, lists in enumerate(by_epoch, 1):
        alone = trained(two_clusters, model, 10, epochs=epochs)
        assert np.array_equal(lists.items, alone.items)
        assert np.array_equal(lists.scores, alone.scores)
