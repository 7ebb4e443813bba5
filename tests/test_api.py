import re
import subprocess
import sys
import uuid

import numpy as np
import pandas as pd
import pytest

from moregin import __version__, api
from moregin.cli import main
from support.workflow import ROOT

TRAIN = pd.DataFrame(
    {"user": ["ann", "ann", "007", "7"], "item": ["a", "b", "a", "b"], "rating": 4}
)
TEST = pd.DataFrame({"user": ["ann", "007"], "item": ["e", "c"], "rating": 5})
ITEMS = pd.DataFrame(
    {"item": list("abcdef"), "groups": ["NA", "EU"] * 3, "categories": list("xyxyyx")}
)
CANDIDATES = pd.DataFrame(
    [
        ("ann", "c", 0.9),
        ("ann", "e", 0.8),
        ("ann", "d", 0.7),
        ("ann", "f", 0.7),
        ("007", "c", 3),
        ("7", "d", 1),
    ],
    columns=["user", "item", "score"],
)


def pairs(lists):
    return [f"{user}:{item}" for user, item in zip(lists["user"], lists["item"], strict=True)]


def with_rows(*rows):
    return pd.concat([CANDIDATES, pd.DataFrame(rows, columns=CANDIDATES.columns)])


@pytest.mark.parametrize("method", ["OR", "CL", "PF", "MOReGIn", "Joint"])
def test_the_order_of_rows_does_not_matter(method):
    lists = api.rerank(TRAIN, ITEMS, CANDIDATES, method, 2)
    assert lists.equals(api.rerank(TRAIN[::-1], ITEMS[::-1], CANDIDATES[::-1], method, 2))
    assert lists["rank"].tolist() == [1, 1, 1, 2]


def test_joint_by_hand():
    lists = api.rerank(TRAIN, ITEMS, CANDIDATES, "joint", 2)
    assert pairs(lists) == ["007:c", "7:d", "ann:c", "ann:d"]
    assert lists.attrs["objective"] == pytest.approx(1) and not lists.attrs["misses"]


def test_what_is_dropped_or_assumed_is_said(caplog):
    more = with_rows(("ann", "a", 9), ("ann", "zzz", 9), ("7", "c", -np.inf), ("new", "a", 1))
    assert pairs(api.rerank(TRAIN, ITEMS, more, "OR", 2)) == [
        "007:c",
        "7:d",
        "ann:c",
        "ann:e",
        "new:a",
    ]
    for said in (
        "1 candidates scored -inf",
        "no known group",
        "rated in training",
        "1 users have no training",
    ):
        assert said in caplog.text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            {"candidates": with_rows(("7", "c", np.nan))},
            "candidates, row 7, column 'score': 'NaN' is not a finite",
        ),
        (
            {"candidates": with_rows(("7", "d", 2))},
            "row 7, column 'item': user '7' has item 'd' twice; it is also on row 6",
        ),
        (
            {"candidates": CANDIDATES[4:5].assign(user="stranger")},
            "none of its users has training ratings",
        ),
        ({"candidates": [1, 2]}, "a pandas DataFrame is needed"),
        ({"method": "Best"}, "'Best' is not one of 'OR'"),
        ({"k": 0}, "k: 0 is not a whole number"),
        ({"settings": {"wieght": 1}}, "wieght: unknown setting"),
        ({"settings": {"weight": -1}}, "weight: -1 is not a number from 0"),
        ({"columns": {"group": "x"}}, "columns: 'group' is not one of"),
        ({"columns": {"user": 0}}, "columns: user needs a column's name as text"),
        ({"columns": {"score": "scroe"}}, "no column 'scroe'"),
        ({"group_targets": None}, "group_targets: None is not one of"),
        ({"items": ITEMS.assign(groups=[[{"a": 1}]] * 6)}, "cannot be read as text"),
    ],
)
def test_errors(change, cause):
    with pytest.raises(api.InputError, match=re.escape(cause)):
        api.rerank(**{"train": TRAIN, "items": ITEMS, "candidates": CANDIDATES} | change)


def test_lists_are_ranked_by_rank_then_score_unless_told_otherwise(caplog):
    def ndcg(lists, **options):
        return api.evaluate(TRAIN, TEST[:1], ITEMS, lists, 1, **options).set_index("metric")[
            "value"
        ]["ndcg"]

    lists = pd.DataFrame({"user": "ann", "item": ["e", "c"], "score": [1, 2]})
    assert (ndcg(lists), ndcg(lists, order="file"), ndcg(lists[::-1].assign(rank=[2, 1]))) == (
        0,
        1,
        1,
    )
    assert "have been sorted" in caplog.text
    with pytest.raises(
        api.InputError, match="row 1, column 'item': item 'zzz' is not in the dataset"
    ):
        ndcg(lists.assign(item=["zzz", "c"]), order="file")
    assert ndcg(lists.assign(item=["zzz", "e"])) == 1  # beyond k, it plays no part
    assert ndcg(lists, columns={"score": None, "rank": "score"}) == 1
    with pytest.raises(api.InputError, match="no column 'rank' or 'score', but 'logit' holds"):
        ndcg(lists.rename(columns={"score": "logit"}))


def test_evaluate_says_who_is_not_measured(caplog):
    api.evaluate(TRAIN, pd.concat([TEST, TRAIN[:1]]), ITEMS, CANDIDATES.query("user != '007'"))
    for said in (
        "1 users with a list lack test or training ratings",
        "1 users with test ratings have no list",
        "1 of its 3 ratings overlap with train",
    ):
        assert said in caplog.text


def test_frames_as_pandas_makes_them():
    ids = {name: uuid.UUID(int=number) for number, name in enumerate("abcdef")}
    train, items, candidates = (
        frame.assign(item=frame["item"].map(ids)) for frame in (TRAIN, ITEMS, CANDIDATES)
    )
    items["groups"] = pd.qcut([1, 2] * 3, 2)
    items["categories"] = [[name, None] for name in ITEMS["categories"]]
    lists = api.rerank(
        train, items, candidates, k=2, group_targets=items["groups"].value_counts(normalize=True)
    )
    assert lists["item"].tolist() == [ids[name] for name in "cdcd"]
    halves = pd.DataFrame({"user": np.float16([7]), "item": "c", "score": 1})
    assert pairs(
        api.rerank(TRAIN, ITEMS.assign(groups=[0, 1] * 3), halves, group_targets={0: 1, 1: 0})
    ) == ["7.0:c"]


@pytest.fixture
def files(write):
    return [
        *("--train", write("train.csv", TRAIN.to_csv(index=False))),
        *(
            "--items",
            write("items.csv", ITEMS.rename(columns={"groups": "land"}).to_csv(index=False)),
        ),
        *("--column", "groups=land"),
    ]


@pytest.mark.parametrize("ending", ["tsv", "csv", "parquet"])
def test_the_command_line_from_elliots_file_to_metrics(files, write, tmp_path, capsys, ending):
    elliots = write("KNN_nn=50_lr=0$1.tsv", CANDIDATES.to_csv(sep="\t", header=False, index=False))
    out, test = str(tmp_path / f"out.{ending}"), write("test.csv", TEST.to_csv())
    rerank = ["rerank", *files, "--candidates", elliots, "--method", "Joint", "--k", "2"]

    def metrics(rerank_options=(), evaluate_options=()):
        assert main([*rerank, "--out", out, *rerank_options]) == 0
        assert main(["evaluate", *files, "--test", test, "--lists", out, *evaluate_options]) == 0
        header, *rows = capsys.readouterr().out.split()
        assert header == "metric,value"
        return rows

    assert metrics()[:4] == ["delta_total,0.0", "delta_genre,0.0", "ndcg_list,0.5", "ndcg,0.5"]
    # Without a binding target ann keeps c and e, so three of the four listed items are NA's.
    assert metrics(["--set", "tolerance=1", "--set", "exposure=true"])[0] == "delta_total,0.5"
    # Lists that meet these shares miss the training shares, which are a half each.
    shares = ["--share", "NA=0.25", "--share", "EU=0.75"]
    assert metrics(shares)[0] == "delta_total,0.5"
    assert metrics(shares, shares)[0] == "delta_total,0.0"


def test_a_command_that_fails_says_so_and_loses_nothing(files, write, capsys):
    bad, out = write("bad.csv", "user,item,score\nann,c,NaN\n"), write("out.tsv", "old")
    for target, cause in (
        (out, "bad.csv, line 2, column 'score'"),
        (bad, "would overwrite an input"),
    ):
        assert main(["rerank", *files, "--candidates", bad, "--method", "OR", "--out", target]) == 1
        assert cause in capsys.readouterr().err
    with open(out) as file:
        assert file.read() == "old"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"k: 5\n# caf\xe9\n", "line 2: this is not UTF-8"),
        (b"split:\n\tseed: 1\n", "line 2: not valid YAML"),
    ],
)
def test_run_names_the_line_of_an_unreadable_config(write, monkeypatch, text, cause):
    monkeypatch.setattr("os.execv", lambda *_: pytest.fail("Snakemake was started"))
    with pytest.raises(SystemExit, match=f"own.yaml, {cause}"):
        main(["run", "--configfile", write("own.yaml", text)])


def python(code):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout


def test_what_is_imported():
    assert python(
        "import sys, moregin.cli; print('numpy' in sys.modules, moregin.__version__)"
    ).split() == ["False", __version__]
    assert python("import sys, moregin.api; print('snakemake' in sys.modules)").strip() == "False"


def test_the_example_in_the_docs():
    text = (ROOT / "docs/own-lists.md").read_text()
    code, shown = re.search(r"```python\n(.*?)```.*?```text\n(.*?)```", text, re.S).groups()
    assert len(code.splitlines()) <= 10 and python(code) == shown


@pytest.mark.parametrize(
    ("values", "warning"),
    [(["US", "UK", "US UK"] * 2, "joined by ' '"), (["US"] * 6, "has only the value 'US'")],
)
def test_an_attribute_that_looks_misread_gets_a_warning(values, warning, caplog):
    items, fairness = ITEMS.assign(country=values), [{"attribute": "country"}]
    api.rerank(TRAIN, items, CANDIDATES, "Joint", 2, fairness=fairness)
    assert warning in caplog.text
