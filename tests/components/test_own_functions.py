"""Users' functions through the API and the command line."""

import re
import sys
from functools import partial
from typing import Annotated

import numpy as np
import pandas as pd
import pytest

from moregin import api
from moregin.cli import main
from moregin.components import Between, declare
from moregin.core.types import Lists

TRAIN = pd.DataFrame({"user": ["ann", "007", "7"], "item": ["a", "b", "b"], "rating": [5, 4, 3]})
TEST = pd.DataFrame({"user": ["ann", "007"], "item": ["c", "d"], "rating": 5})
ITEMS = pd.DataFrame(
    {
        "item": list("abcde"),
        "groups": ["NA|EU", *"NENE"],
        "categories": "x",
        "price": range(5),
        "zip": "01",
    }
)
CANDIDATES = pd.DataFrame(
    {"user": ["ann", "ann", "ann", "007", "007"], "item": list("dbcca"), "score": [1, 3, 2, 5, 4]}
)


def frame(*rows):
    return pd.DataFrame(rows, columns=["user", "item", "score"])


def rerank(function, k=2, **options):
    return api.rerank(TRAIN, ITEMS, CANDIDATES, function, k, **options)


def evaluate(metrics, **options):
    found = api.evaluate(TRAIN, TEST, ITEMS, CANDIDATES, 2, metrics=metrics, **options)
    return dict(found.to_numpy()[6:])


def test_a_reranker_gets_frames_in_rank_order_and_its_order_is_kept():
    given = {}

    def last_first(candidates, data, k):
        given.update(candidates=candidates, data=data, k=k)
        return candidates[::-1][["user", "item"]]

    assert rerank(last_first).to_numpy().tolist() == [
        ["007", "a", 4, 1],
        ["007", "c", 5, 2],
        ["ann", "d", 1, 1],
        ["ann", "c", 2, 2],
    ]
    assert given["candidates"].to_numpy().tolist()[2:] == [
        ["ann", "b", 3, 1],
        ["ann", "c", 2, 2],
        ["ann", "d", 1, 3],
    ]
    data = given["data"]
    assert data.train.to_numpy().tolist() == TRAIN.to_numpy().tolist()
    assert data.items.drop(columns="popularity").to_dict("list") == ITEMS.to_dict("list")
    assert data.users["user"].tolist() == ["007", "7", "ann"] and not hasattr(data, "test")


def test_a_models_best_rows_are_kept_from_any_order():
    def model(data, top_n, seed):
        return frame(
            (7, "a", 1), ("ann", "b", 1), ("ann", "d", seed), ("ann", "c", 2), ("007", "e", 0)
        )

    found = api.recommend(TRAIN, ITEMS, model, 2, seed=9)
    assert list(found["user"] + found["item"]) == ["007e", "7a", "annd", "annc"]


def test_a_metric_is_a_number_or_a_mean_over_users():
    def price(lists, data, k, scale=1):
        return lists.merge(data.items).groupby("user")["price"].sum() * scale

    assert evaluate([price], settings={"price": {"scale": 2}}) == {"price": (3 + 2) / 2 * 2}
    assert evaluate({"n": lambda lists, data, k: len(data.test)}) == {"n": 2}
    assert evaluate({"one": lambda lists, data, k: pd.Series({"ann": 3, "7": None})}) == {"one": 3}
    with pytest.raises(api.InputError, match="two are called 'ndcg'"):
        evaluate({"ndcg": price})


@pytest.mark.parametrize(
    ("returned", "cause"),
    [
        (frame(("ann", "b", 0), ("ann", "b", 0)), "item 'b' twice for user 'ann'"),
        (frame(("ann", "a", 0)), "item 'a' for user 'ann', who rated it in training"),
        (frame(("ann", "zzz", 0)), "the unknown item 'zzz' for user 'ann'"),
        (frame(("ann", None, 0)), "the unknown item"),
        (frame(("bob", "b", 0)), "the unknown user 'bob'"),
        (frame(), "no rows"),
        (frame(("ann", "b", 0)).drop(columns="item"), "a frame with 'user', 'score'"),
        (None, "a NoneType, not a frame"),
    ],
)
def test_what_a_model_or_a_reranker_returns_is_checked(returned, cause):
    def mine(first, *arguments):
        return returned

    with pytest.raises(api.InputError, match=re.escape(f"the re-ranker mine returned {cause}")):
        rerank(mine)
    with pytest.raises(api.InputError, match=re.escape(f"the model mine returned {cause}")):
        api.recommend(TRAIN, ITEMS, mine)


def test_only_candidates_and_finite_scores():
    with pytest.raises(api.InputError, match="item 'e' for user 'ann', which is not among"):
        rerank(lambda candidates, data, k: frame(("ann", "e", 0)))
    for score in (np.nan, np.inf):
        with pytest.raises(api.InputError, match=f"the score {score} for user 'ann' and item 'b'"):
            api.recommend(TRAIN, ITEMS, lambda data, top_n, score=score: frame(("ann", "b", score)))


@pytest.mark.parametrize(
    ("returned", "cause"),
    [
        (np.nan, "nan, which is not a finite number"),
        ("1", "a str, not a number"),
        (pd.Series({"ann": np.inf}), "inf for user 'ann'"),
        (pd.Series({"ann": np.nan}), "a value for no user"),
        (pd.Series([1, 2]), "the unknown user '0'"),
        (pd.Series([1, 2], ["ann", "ann"]), "several values for user 'ann'"),
    ],
)
def test_what_a_metric_returns_is_checked(returned, cause):
    with pytest.raises(api.InputError, match=f"the metric Mine .*returned {cause}"):
        evaluate({"Mine": lambda lists, data, k: returned})


def test_short_lists_are_counted(caplog):
    rerank(lambda candidates, data, k: candidates[:1])
    api.recommend(TRAIN, ITEMS, lambda data, top_n: frame(("ann", "b", 0)))
    assert "1 of 2 users get no list" in caplog.text
    assert "1 users get fewer than 2 items" in caplog.text
    assert "2 users get no candidates" in caplog.text


def test_settings_are_typed_by_annotation_or_default():
    given = {}

    def mine(candidates, data, k, n: "int", copy=1, on=False, label="a", **more):
        given.update(n=n, copy=copy, on=on, label=label, **more)
        return candidates

    rerank(mine, settings={"n": "3", "copy": "0.5", "on": "true", "label": "007", "id": "12"})
    assert given == {"n": 3, "copy": 0.5, "on": True, "label": "007", "id": "12"}
    for settings, cause in (
        ({}, "n: it has no default"),
        ({"n": 1.5}, "n: 1.5 should be a valid integer"),
        ({"n": 1, "copy": "x"}, "copy: 'x' is not a number"),
        ({"n": 1, "k": 3}, "k: the function is given this by moregin"),
    ):
        with pytest.raises(api.InputError, match=cause):
            rerank(mine, settings=settings)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (
            lambda data, top_n, seed: None,
            r"is no re-ranker, whose parameters are \(candidates, data, k",
        ),
        (
            declare(better="lower")(lambda candidates, data, k: None),
            "unknown fact about a re-ranker",
        ),
        (
            declare(needs="price")(lambda candidates, data, k: None),
            "needs: 'price' should be a valid",
        ),
        ("moregin.metrics.accuracy:NDCG", "is not a re-ranker"),
        (lambda *given, **named: None, "use functools.wraps"),
        (lambda candidates, data, k: sys.exit(0), r"called sys.exit\(0\)"),
        (lambda candidates, data, k: candidates.set_index("user"), "add .reset_index"),
        (
            partial(declare(seeded=False)(declare(needs=["x"])(lambda c, d, k: c))),
            "needs the column 'x'",
        ),
        ("math:pi", "is a float, not a function"),
        ("math:pie", "unknown function 'pie'"),
    ],
)
def test_what_is_no_such_component_is_refused(function, cause):
    with pytest.raises(api.InputError, match=cause):
        rerank(function)


def test_a_range_holds_in_an_optional_setting():
    def mine(candidates, data, k, weight: Annotated[float, Between(0, 1)] | None = None):
        return candidates

    assert len(rerank(mine, settings={"weight": None})) == 4
    with pytest.raises(api.InputError, match="weight: 7 is not a number from 0 to 1"):
        rerank(mine, settings={"weight": 7})


def test_truth_values_and_empty_cells_of_the_items():
    items, given = ITEMS.assign(new=[True, False] * 2 + [True], note=["a", None] * 2 + ["b"]), []
    api.rerank(TRAIN, items, CANDIDATES, lambda rows, data, k: given.append(data.items) or rows)
    assert (given[0]["new"].dtype, given[0]["new"].sum(), given[0]["note"].isna().sum()) == (
        bool,
        3,
        2,
    )


def test_new_scores_that_are_not_sorted_by_are_warned_of(caplog):
    rerank(lambda rows, data, k: rows[::-1])
    rerank(lambda rows, data, k: rows.assign(score=-rows["score"])[::-1])
    assert "not sorted" not in caplog.text
    rerank(lambda rows, data, k: rows.assign(score=-rows["score"]))
    assert "not sorted by the new `score`" in caplog.text


def test_a_file_has_its_real_name_and_its_package(write):
    write("lab/__init__.py", "SCALE = 2")
    write("lab/util.py", "X = 3")
    write("lab/sub/__init__.py", "")
    code = "def m(lists, data, k):\n    assert __name__ == {!r}\n    return {}"
    inner = "from .. import SCALE\nfrom lab.util import X\n" + code.format(
        "lab.sub.own", "SCALE * X"
    )
    uses = {"a": write("lab/sub/own.py", inner), "b": write("alone.py", code.format("alone", 1))}
    uses["c"] = write("json.py", "def m(lists, data, k):\n    return 4")
    assert evaluate({name: f"{path}:m" for name, path in uses.items()}) == {"a": 6, "b": 1, "c": 4}


def test_two_folders_may_each_have_a_helper_and_an_edit_is_seen(write):
    code = "from .near import B\ndef value(lists, data, k):\n    import helper\n    return helper.A + B\n"
    uses = {}
    for name, value in (("one", 1), ("two", 2)):
        write(f"{name}/helper.py", f"A = {value}")
        write(f"{name}/near.py", f"B = {value}0")
        uses[name] = write(f"{name}/my methods.py", code) + ":value"
    assert evaluate(uses) == {"one": 11, "two": 22} and "helper" not in sys.modules
    write("one/helper.py", "A = 3")
    assert evaluate(uses)["one"] == 13


METHODS = """\
def reverse(candidates, data, k, on=False):
    return candidates[::-1] if on else candidates

def count(lists, data, k, plus=0):
    return len(lists) + plus

def broken(candidates, data, k):
    open("no such file")
"""


def test_the_command_line(write, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write("my_methods.py", METHODS)
    for name, table in {
        "train": TRAIN,
        "test": TEST,
        "items": ITEMS,
        "candidates": CANDIDATES,
    }.items():
        table.to_csv(f"{name}.csv", index=False)
    shared = "--train train.csv --items items.csv --k 1"
    reranking = f"rerank {shared} --candidates candidates.csv --out out.tsv --method"
    assert main(f"{reranking} my_methods.py:reverse --set on=true".split()) == 0
    assert pd.read_csv("out.tsv", sep="\t")["item"].tolist() == ["a", "d"]
    evaluating = f"evaluate {shared} --test test.csv --lists out.tsv --metric my_methods:count"
    assert main(f"{evaluating} --set count.plus=5".split()) == 0
    assert capsys.readouterr().out.endswith("count,7.0\n")

    assert main(f"{reranking} my_methods.py:broken".split()) == 1
    printed = capsys.readouterr().err
    assert 'my_methods.py", line 8, in broken' in printed and printed.count('File "') == 1
    with pytest.raises(FileNotFoundError):
        rerank("my_methods.py:broken")


def test_positions_against_a_dictionary(monkeypatch):
    monkeypatch.setattr("moregin.core.types.LOOKUP_CELLS", 40)
    random = np.random.default_rng(0)
    lists = Lists.by_score(*random.integers(12, size=(2, 60)), random.random(60), 14)
    held = {pair: at for at, pair in enumerate(zip(lists.users, lists.items, strict=True))}
    assert np.flatnonzero(~lists.repeats()).tolist() == sorted(held.values()) != list(range(60))
    users, items = random.integers(14, size=(2, 300))
    expected = [held.get(pair, -1) for pair in zip(users, items, strict=True)]
    assert lists.find_positions(users, items).tolist() == expected
