"""A user's several rows for one item."""

import pytest

from moregin.datasets.own_files import read
from moregin.datasets.ratings import Cleaning
from moregin.datasets.split import Settings, split

ROWS = [f"u,{item},{at + 1},{at},N\n" for at, item in enumerate("aaabca")]


@pytest.mark.parametrize("rows", [ROWS, ROWS[::-1]], ids=["in time", "reversed"])
@pytest.mark.parametrize(
    ("repeats", "train", "test"),
    [
        ("first", {"a": 1, "b": 4}, {"c": 5}),
        ("last", {"b": 4, "c": 5}, {"a": 6}),
        ("count", {"a": 4, "b": 1}, {"c": 1}),
    ],
)
def test_which_row_stays(write, rows, repeats, train, test):
    path = write("plays.csv", "".join(["user,item,rating,timestamp,groups\n", *rows]))
    done = split(read({"ratings": path, "items": path}, {}, Cleaning(repeats)), Settings())
    assert [
        {done.item_ids[item]: rating for item, rating in zip(part.items, part.ratings, strict=True)}
        for part in (done.train, done.test)
    ] == [train, test]


def test_each_count_goes_to_its_own_item(write):
    path = write("plays.csv", "user,item,groups\n" + "".join(f"u,{item},N\n" for item in "bccaaa"))
    done = read({"ratings": path, "items": path}, {}, Cleaning("count"))
    counts = zip(done.train.items, done.train.ratings, strict=True)
    assert {done.item_ids[item]: count for item, count in counts} == {"a": 3, "b": 1, "c": 2}
