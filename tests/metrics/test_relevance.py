"""What counts as a hit, and what is said when a metric does not suit the data."""

from math import log2

import pandas as pd
import pytest

from moregin import api
from moregin.cli import main
from support.tables import ITEMS, TRAIN, flags, measured, ranked, ratings

NDCGS = ("ndcg", "ndcg_list", "ndcg_linear")
SECOND = 1 / log2(3)


@pytest.mark.parametrize("rating", [0, -0.5, -1])
def test_a_rating_of_zero_or_less_is_no_hit(rating):
    test = ratings(b=rating, c=1)
    assert measured(test, ranked("bd"), 2)["ndcg"] == 0
    found = measured(test, ranked("bc"), 2, metrics=["ndcg_linear"])
    assert [found[name] for name in NDCGS] == pytest.approx([SECOND] * 3)


def test_relevant_from_is_the_lowest_rating_that_is_a_hit():
    test = ratings(b=3, c=4, d=5)
    found = measured(
        test, ranked("bc"), 2, metrics=["ndcg_linear"], relevant_from=4, protocol="paper"
    )
    expected = [31 * SECOND / (63 + 31 * SECOND), SECOND, 4 * SECOND / (5 + 4 * SECOND)]
    assert [found[name] for name in NDCGS] == pytest.approx(expected)


def test_a_user_with_no_relevant_rating_scores_zero_and_is_counted(caplog):
    test = pd.concat([ratings(c=5), ratings(c=3).assign(user="v")])
    lists = pd.concat([ranked("c"), ranked("c").assign(user="v")])
    assert measured(test, lists, 1, relevant_from=4)["ndcg"] == 0.5
    assert "1 of 2 users have no test rating of at least 4" in caplog.text


def test_a_metrics_own_threshold_comes_first():
    def told(lists, data, k, relevant_from=None):
        return relevant_from

    options = {"metrics": ["ndcg_linear", told], "settings": {"ndcg_linear": {"relevant_from": 2}}}
    found = measured(ratings(b=3), ranked("b"), 1, relevant_from=4, **options)
    assert (found["ndcg"], found["ndcg_linear"], found["told"]) == (0, 1, 4)


@pytest.mark.parametrize("threshold", ["high", -1, float("nan"), True])
def test_a_bad_threshold_is_refused(threshold):
    with pytest.raises(api.InputError, match="relevant_from: .* is not a number from 0"):
        measured(ratings(b=3), ranked("b"), 1, relevant_from=threshold)


def test_the_command_line_takes_a_threshold(tmp_path, capsys):
    files = flags(tmp_path, train=TRAIN, test=ratings(b=3), items=ITEMS, lists=ranked("b"))
    for threshold, value in (("3", 1.0), ("3.5", 0.0)):
        assert main(["evaluate", *files, "--k=1", "--relevant-from", threshold]) == 0
        assert f"ndcg,{value}" in capsys.readouterr().out.split()


@pytest.mark.parametrize(
    ("gain", "value"), [("linear", 1 / 2), ("exponential", 1 / 3), ("elliot", 3 / 7), ("binary", 1)]
)
def test_each_gain_by_hand(gain, value):
    found = measured(ratings(c=2, b=1), ranked("b"), 1, settings={"ndcg": {"gain": gain}})
    assert found["ndcg"] == pytest.approx(value)


def test_play_counts_suit_the_default_gain_and_not_an_exponential_one(caplog):
    counts = ratings(b=3000, c=2000, d=1000)
    found = measured(counts, ranked("cd"), 2)["ndcg"]
    assert found == pytest.approx((2 + SECOND) / (3 + 2 * SECOND))
    assert "exponential" not in caplog.text
    measured(counts, ranked("cd"), 2, protocol="paper")
    assert "exponential gain of `ndcg` does not suit" in caplog.text


def test_lists_shorter_than_k_are_counted(caplog):
    lists = pd.concat([ranked("cd"), ranked("cde").assign(user="v")])
    measured(ratings(c=5), lists, 2)
    assert "shorter" not in caplog.text
    measured(ratings(c=5), lists, 3)
    assert "1 of 2 users have a list shorter than k = 3" in caplog.text
