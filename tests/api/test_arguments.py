"""Every argument of every function, given values of the wrong kind."""

import inspect
from types import SimpleNamespace

import numpy as np
import pytest

from moregin import api
from moregin.files.reading import SETTINGS
from support.tables import ITEMS, TRAIN, ranked, ratings, table

LISTS = ranked("cd").assign(score=[2, 1])
TABLES = {"train": TRAIN, "items": ITEMS}
GOOD = {
    "split": {"ratings": table("user item timestamp", ("u", "a", 1), ("u", "b", 2))},
    "recommend": TABLES | {"model": "MostPop"},
    "rerank": TABLES | {"candidates": LISTS, "method": "OR"},
    "fit": TABLES | {"candidates": LISTS},
    "evaluate": TABLES | {"test": ratings(c=5), "lists": LISTS},
    "compare": TABLES | {"test": ratings(c=5), "lists": {"OR": LISTS, "Same": LISTS}},
    "write": {"lists": LISTS, "path": "lists.tsv"},
    "load": {"path": "joint.npz"},
    "results": {},
    "Fitted.rerank": {"user": "u", "items": ["c", "d"], "scores": [2, 1]},
    "Fitted.save": {"path": "joint.npz"},
}
WITHOUT_ARGUMENTS = ["Fitted.shares"]
READING = ("columns", "separator", "missing_labels", "repeats", "unlabelled", *SETTINGS)
BAD = (SimpleNamespace(), -1.5, 1j, [[None]], {(1,): {2}}, np.ones((2, 2)), LISTS[[]], "")
# By argument, the types of those values above that it can take.
MEANINGFUL = dict.fromkeys(["quote", "sheet", "header", "run_name", "format"], str) | {
    "relevant_from": float,
    "history": dict,
    "metrics": type(LISTS),  # An empty iterable names none.
}


@pytest.fixture
def function(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    holder, _, method = name.rpartition(".")
    return getattr(api.fit(**GOOD["fit"]) if holder else api, method)


def test_no_function_is_left_out():
    methods = {f"Fitted.{name}" for name in vars(api.Fitted) if not name.startswith("_")}
    assert {name for name in api.__all__ if name.islower()} | methods == {*GOOD, *WITHOUT_ARGUMENTS}


@pytest.mark.parametrize("name", GOOD)
def test_a_bad_value_gets_an_error_that_names_its_argument(function, name):
    arguments, faults = list(inspect.signature(function).parameters), []
    if "reading" in arguments:
        arguments[-1:] = READING
    for argument in arguments:
        for bad in BAD:
            if isinstance(bad, MEANINGFUL.get(argument, ())):
                continue
            try:
                function(**GOOD[name] | {argument: bad})
                faults.append((argument, bad, "accepted"))
            except Exception as error:
                if not isinstance(error, api.InputError) or argument not in str(error):
                    faults.append((argument, bad, repr(error)))
    assert not faults, "\n".join(f"{argument}={bad!r:.20}: {how}" for argument, bad, how in faults)


@pytest.mark.parametrize("name", GOOD)
def test_an_unknown_keyword_gets_the_nearest_known_one(function, name):
    first = next(iter(inspect.signature(function).parameters))
    with pytest.raises(api.InputError, match=f"unknown option '{first}x'; did you mean '{first}'"):
        function(**GOOD[name], **{f"{first}x": 1})


def test_a_path_may_start_at_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    api.write(LISTS, "~/lists.tsv")
    assert (home / "lists.tsv").is_file()
    assert api.rerank(TRAIN, ITEMS, "~/lists.tsv", "OR")["item"].tolist() == ["c", "d"]
    with pytest.raises(api.InputError, match=f"{home} holds no finished run, since it has no"):
        api.results("~")
