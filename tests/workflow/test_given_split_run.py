"""A grid search on a dataset's own split, with providers and a filter."""

import json

import pytest

from moregin.files.store import load_dataset
from support.tables import flags, table
from support.workflow import read_rows, snakemake

METHODS = """
def one_item(data, top_n, seed, item="a"):
    users = data.train[["user"]].drop_duplicates()
    return users.merge(data.items[["item"]].query("item in ('b', 'c')"), how="cross").assign(
        score=lambda rows: rows["item"] == item
    )
"""


def ratings(pairs):
    return table("user item rating", *((*pair, 1) for pair in pairs.split()))


@pytest.mark.slow
def test_the_given_validation_file_chooses_and_the_given_test_file_measures(tmp_path, write):
    write("methods.py", METHODS)
    tables = {
        "train": ratings("ua va xa xd ya"),
        "validation": ratings("uc vc"),
        "test": ratings("ub vb vc wa wb xb"),  # The test set would choose b.
        "items": table("item provider", *map(list, ("ap", "bp", "cq", "dq", "eq"))),
        "providers": table("provider continent", ("p", "EU"), ("q", "AS")),
    }
    flags(tmp_path, **tables)
    entry = {role: f"{role}.csv" for role in tables} | {"min_ratings": {"user": 2, "item": 1}}
    config = {
        "run": ["own"],
        "datasets": {"own": entry},
        "models": ["One"],
        "rerankers": ["OR"],
        "settings": {"One": {"use": "methods.py:one_item", "item": ["b", "c"]}},
        "group_targets": "catalogue",
        "k": 1,
        "top_n": 1,
    }
    printed = snakemake(tmp_path, config, "results/metrics.csv")
    results = tmp_path / "results"
    for text in (printed, (results / "own/data/description.json").read_text()):
        assert text.count("'EU' from 40.0% to 50.0%") == 1
    assert json.loads((results / "own/builtin/One/grid.json").read_text())["chosen"] == {
        "item": "c"
    }
    values = {row["metric"]: float(row["value"]) for row in read_rows(results / "metrics.csv")}
    # The model ranks c first. Where that is the user's validation item, b takes its place.
    lists = read_rows(results / "own/builtin/One/seed42/OR.tsv", "\t")
    assert [row["user"] + row["item"] for row in lists] == ["ub", "vb", "xc"]
    assert values["ndcg"] == pytest.approx(2 / 3)

    for name, held_out in (("validation", 2), ("split", 5)):
        dataset, about = load_dataset(results / f"own/data/{name}.npz")
        assert (dataset.user_ids, dataset.item_ids) == (list("uvwx"), list("abcd"))
        assert (len(dataset.train), len(dataset.test)) == (4, held_out)
    for note in ("overlap with validation.csv", "The filter", "were not split here"):
        assert note in "".join(about["notes"])
