"""This test runs a grid search on a dataset's own split, with providers and a filter."""

import json

import pytest

from moregin.files.store import load_dataset
from support.tables import flags, table
from support.workflow import read_rows, snakemake

METHODS = """
def one_item(data, top_n, seed, item="a"):
    return data.train[["user"]].drop_duplicates().assign(item=item, score=1.0)
"""


def ratings(pairs):
    return table("user item rating", *((*pair, 1) for pair in pairs.split()))


@pytest.mark.slow
def test_the_given_validation_file_chooses_and_the_given_test_file_measures(tmp_path, write):
    write("methods.py", METHODS)
    tables = {
        "train": ratings("ua va xa xd ya"),
        "validation": ratings("uc vc"),
        "test": ratings("ub vb vc wa wb"),  # The test set would choose b.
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
        "k": 1,
    }
    snakemake(tmp_path, config, "results/metrics.csv")
    results = tmp_path / "results"
    assert json.loads((results / "own/builtin/One/grid.json").read_text())["chosen"] == {
        "item": "c"
    }
    values = {row["metric"]: float(row["value"]) for row in read_rows(results / "metrics.csv")}
    assert values["ndcg"] == 0.5

    for name, held_out in (("validation", 2), ("split", 5)):
        dataset, about = load_dataset(results / f"own/data/{name}.npz")
        assert (dataset.user_ids, dataset.item_ids) == (list("uvwx"), list("abcd"))
        assert (len(dataset.train), len(dataset.test), dataset.validation) == (4, held_out, None)
    for note in ("overlap with validation.csv", "The filter", "were not split here"):
        assert note in "".join(about["notes"])
