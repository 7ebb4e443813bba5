"""What models see of ratings: stars, play counts, and labels of 0 or less."""

import numpy as np
import pytest

from moregin.core.errors import InputError
from moregin.elliot.exchange import experiment, training_table
from support import cases
from support.components import MODELS, trained

FROM_LIKES = [name for name in MODELS if name not in ("Random", "SVDpp")]
PAIRS = np.argwhere(np.random.default_rng(0).random((30, 20)) < 0.4)
COUNTS = np.random.default_rng(1).integers(1, 1000, len(PAIRS))


def rated(values, pairs=PAIRS):
    train = [(*pair, value) for pair, value in zip(pairs, values, strict=True)]
    return cases.dataset("A" * 20, "x" * 20, train)


def scores(dataset, model, **values):
    lists = trained(dataset, model, **values)
    table = np.full((30, 20), np.nan)
    table[lists.users, lists.items] = lists.scores
    return table


@pytest.mark.parametrize("model", FROM_LIKES)
def test_by_default_play_counts_give_the_lists_of_ones(model):
    np.testing.assert_array_equal(scores(rated(COUNTS), model), scores(rated(COUNTS > 0), model))


@pytest.mark.parametrize("model", FROM_LIKES)
def test_by_default_a_dislike_teaches_nothing_and_is_not_recommended(model):
    values = COUNTS % 5 - 1
    with_dislikes = scores(rated(values), model)
    without = scores(rated(values[values > 0], PAIRS[values > 0]), model)
    without[tuple(PAIRS.T)] = np.nan
    np.testing.assert_allclose(with_dislikes, without, rtol=1e-5, atol=1e-9)


@pytest.mark.parametrize("model", FROM_LIKES)
def test_under_ones_a_dislike_is_a_like(model):
    ones = scores(rated(COUNTS % 5 - 1), model, feedback="ones")
    np.testing.assert_array_equal(ones, scores(rated(COUNTS > 0), model))


@pytest.mark.parametrize("model", ["ItemKNN", "UserKNN", "SVDpp", "MostPop", "EASE", "iALS"])
def test_log_feedback_is_the_model_of_the_logarithms(model):
    expected = scores(rated(np.log(1 + COUNTS)), model, feedback="rating")
    found = scores(rated(COUNTS), model, feedback="log")
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("model", MODELS)
def test_a_user_and_an_item_with_only_dislikes_stay(model):
    found = scores(rated((PAIRS != 0).all(axis=1)), model)
    assert np.isfinite(found).sum() == found.size - len(PAIRS)


@pytest.mark.parametrize("model", ["ItemKNN", "UserKNN", "EASE", "iALS"])
def test_a_user_with_only_dislikes_gets_the_most_liked_items(model, caplog):
    dataset = rated(PAIRS[:, 0] != 0)
    assert (
        cases.rows_of(trained(dataset, model))[0] == cases.rows_of(trained(dataset, "MostPop"))[0]
    )
    assert not caplog.records


def test_ratings_without_any_like_are_refused():
    with pytest.raises(InputError, match="no training rating is above 0.*feedback: ones"):
        trained(rated(-COUNTS), "EASE")


@pytest.mark.parametrize(
    ("model", "feedback", "items", "values"),
    [
        ("ItemKNN", "rating", [2, 1, 0], [3, -1, 7]),
        ("ItemKNN", "binary", [2, 1, 0], [1, 0, 1]),
        ("SVDpp", "log", [2, 1, 0], np.log([4, 1, 8])),
        ("BPRMF", "binary", [2, 0], [1, 1]),
        ("BPRMF", "ones", [2, 1, 0], [1, 1, 1]),
    ],
)
def test_elliot_gets_the_feedback_and_not_the_setting(model, feedback, items, values):
    dataset = cases.dataset("AAA", "xxx", [(1, 2, 3), (0, 1, -1), (0, 0, 7)])
    elliot, settings = MODELS[model].elliot, {"feedback": feedback}
    table = training_table(dataset, elliot, settings)
    assert table["item"].to_pylist() == items
    assert table["rating"].to_pylist() == pytest.approx(values)
    config = experiment(table, elliot, settings, 1, 10)["experiment"]
    assert config["top_k"] == len(items) and "feedback" not in config["models"][model]
