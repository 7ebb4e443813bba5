"""The workflow on a user's own files, with the faults that such files have."""

import pytest

from support.tables import ITEMS, flags, table
from support.workflow import read_rows, snakemake

# Each user's last rating is the test set.
RATINGS = table(
    "user item rating timestamp",
    ("u", "a", 5, 1),
    ("u", "d", 3, 2),
    ("v", "b", 5, 1),
    ("v", "e", 5, 2),
)
CANDIDATES = table(
    "user item score rank",
    *[("u", "b", 1, 2), ("u", "d", 1, 1), ("u", "-1", -3.4028235e38, 3)],
    *[("v", "e", 2, 2), ("v", "c", 1, 1), ("v", "f", 0, 3)],
)


@pytest.mark.slow
def test_ranks_padding_labels_thresholds_and_users_reach_the_results(tmp_path, write):
    items = ITEMS.assign(categories="Books|NA|" + ITEMS["categories"])
    users = table("user age", ("u", 20), ("v", 30))
    flags(tmp_path, ratings=RATINGS, items=items, users=users, candidates=CANDIDATES)
    write("ages.py", "def age(lists, data, k):\n    return data.users['age'].mean()\n")
    files = {name: f"{name}.csv" for name in ("ratings", "items", "users")}
    strict = {
        "like": "own",
        "relevant_from": 4,
        "k": 3,
        "missing_labels": {"categories": ["Books", "NA"]},
    }
    config = {
        "run": ["own", "strict"],
        "datasets": {"own": files | {"candidates": {"Theirs": "candidates.csv"}}, "strict": strict},
        "models": [],
        "rerankers": ["OR"],
        "metrics": ["ndcg_linear", "Age"],
        "settings": {"Age": {"use": "ages.py:age"}},
        "k": 1,
        "protocol": "paper",
        "sweep_weights": [1],
    }
    snakemake(tmp_path, config, "results/metrics.csv", "results/tables/trade_off.csv")
    values = {
        (row["dataset"], row["metric"]): float(row["value"])
        for row in read_rows(tmp_path / "results/metrics.csv")
    }
    for metric, expected in (("ndcg", [1, 0.5]), ("ndcg_linear", [1, 0.5]), ("Age", [25, 25])):
        assert [values[name, metric] for name in config["run"]] == expected
    curve = read_rows(tmp_path / "results/tables/trade_off.csv")
    assert max(float(row["ndcg"]) for row in curve if row["dataset"] == "strict") <= 0.5
    notes = {
        name: "".join(path.read_text() for path in (tmp_path / "logs" / name).rglob("*.log"))
        for name in config["run"]
    }
    for warning in ("which is padding", "`rank` disagrees with `score`"):
        assert warning in notes["own"]
    for warning in ("Only one category is counted", "have 'NA'"):
        assert warning in notes["own"] and warning not in notes["strict"]
    for warning in ("no test rating of at least 4", "shorter than k = 3"):
        assert warning in notes["strict"] and warning not in notes["own"]
