"""`api.split` on cases worked by hand. tests/workflow sets it beside a run."""

import pandas as pd
import pytest

from moregin import api
from moregin.core.errors import InputError
from support.tables import ITEMS, measured, table

RATINGS = table(
    "user item rating timestamp device",
    ("u", "a", 1, 1, "phone"),
    ("u", "c", 2, 4, "phone"),
    ("u", "b", 3, 2, "phone"),
    ("u", "a", 4, 5, "tv"),
    ("v", "b", 5, 1, "tv"),
    ("v", "a", 1, 3, "tv"),
    ("v", "z", 2, 2, "tv"),
    ("v", "b", 3, 1, "phone"),
).set_axis(range(10, 18))


@pytest.mark.parametrize(
    ("options", "train", "test"),
    [
        ({}, [10, 12, 14, 16], [11, 15]),
        ({"test_fraction": 0.5}, [10, 14], [11, 12, 15, 16]),
        ({"repeats": "last"}, [11, 12, 16, 17], [13, 15]),
        ({"method": "global_temporal", "test_fraction": 0.1}, [10, 12, 14, 15, 16], [11]),
        ({"min_ratings": {"item": 2}}, [10, 14], [12, 15]),
        ({"max_items": 2}, [10, 14], [12, 15]),
        ({"protocol": "paper", "items": ITEMS[:3]}, [11, 12, 17], [13, 15]),
    ],
)
def test_the_parts_are_the_frames_own_rows(options, train, test):
    for found, rows in zip(api.split(RATINGS, **options), (train, test), strict=True):
        pd.testing.assert_frame_equal(found, RATINGS.loc[rows])


def test_without_items_the_ratings_hold_the_labels(caplog, write):
    labelled = RATINGS.assign(genres=RATINGS["item"].map({"a": "x", "b": "y", "c": "x"}))
    assert list(api.split(labelled, protocol="paper")[0].index) == [11, 12, 17]
    assert "no `items`" not in caplog.text
    assert list(api.split(RATINGS, protocol="paper")[0].index) == [11, 12, 16, 17]
    assert "no `items`" in caplog.text
    headerless = write("ratings.dat", "1::7::5::978300760\n1::8::3::978300761\n")
    assert api.split(headerless, protocol="paper")[1].values.tolist() == [["1", "8", 3, 978300761]]


def test_counted_repeats_become_the_rating(caplog):
    train, test = api.split(RATINGS.drop(columns="rating"), repeats="count")
    assert train["rating"].tolist() == [2, 1, 2, 1] and test["rating"].tolist() == [1, 1]
    api.recommend(train, ITEMS, "MostPop", repeats="count")
    assert "no row repeats another, so `repeats: count` makes every rating 1" in caplog.text


@pytest.mark.parametrize("in_a_file", [False, True])
def test_the_parts_are_read_under_the_keywords_that_read_the_ratings(in_a_file, write):
    names = {"user": "who", "item": "isbn", "rating": "stars", "timestamp": "day"}
    ratings = RATINGS.assign(timestamp=RATINGS["timestamp"].map("0{}/01/2020".format))
    ratings, items = ratings.rename(columns=names), ITEMS.rename(columns=names)
    ratings = write("ratings.csv", ratings.to_csv(index=False)) if in_a_file else ratings
    reading = {"columns": names, "time_format": "%d/%m/%Y"}
    train, test = api.split(ratings, **reading)
    assert test[["who", "isbn", "stars"]].to_numpy().tolist() == [["u", "c", 2], ["v", "a", 1]]
    candidates = api.recommend(train, items, "MostPop", **reading)
    lists = api.rerank(train, items, candidates, "OR", 1, **reading)
    assert measured(test, lists, 1, train, items, **reading)["ndcg"] == 0.5


def test_a_filter_that_changes_a_named_share_is_told(caplog):
    ratings = pd.DataFrame({"user": list("uuuvv"), "item": list("abcab"), "rating": 1})
    items = pd.DataFrame({"item": list("abc"), "groups": list("AAB"), "gender": list("fmf")})
    options = {"method": "random", "max_items": 2}
    api.split(ratings, items, **options)
    assert "'A' from 80.0% to 100.0%" in caplog.text and "gender" not in caplog.text
    api.split(ratings, items, fairness=[{"attribute": "gender"}], **options)
    assert caplog.text.count("'f' from 60.0% to 50.0%") == 1
    with pytest.raises(InputError, match="fairness.*attribute: .*'gender'"):
        api.split(ratings, fairness=[{"attribute": "gender"}], **options)
