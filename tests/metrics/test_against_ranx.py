"""The accuracy metrics, held to the ranx package, on seeded random runs."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from support.tables import measured, table

ITEMS = pd.DataFrame({"item": [f"i{at}" for at in range(16)], "groups": "N", "categories": "X"})
USERS = [f"u{at}" for at in range(8)]
TRAIN = pd.DataFrame({"user": USERS, "item": "i0", "rating": 1})
GAINS = {
    "ndcg": lambda rating: rating,
    "ndcg_elliot": lambda rating: 2 ** (rating + 1) - 1,
    "ndcg_exponential": lambda rating: 2**rating - 1,
    "ndcg_linear": lambda rating: rating,
    "ndcg_binary": lambda rating: 1,
    **dict.fromkeys(["precision", "recall", "hit_rate", "mrr", "map"], lambda rating: rating),
}
RANX = """
import json, sys
from ranx import Qrels, Run, evaluate
cases = json.load(sys.stdin)
print(json.dumps([
    evaluate(Qrels(qrels), Run(run), name, make_comparable=True) for qrels, run, name in cases
]))
"""


def random_run(random):
    """Return test ratings with zeros, and shuffled lists of any length with tied scores."""
    test, lists = [], []
    for user in USERS:
        rated, listed = (
            random.permutation(ITEMS["item"][1:])[: random.integers(1, 12)] for _ in "ab"
        )
        scores = np.sort(random.integers(0, 3, len(listed)))[::-1]
        test += [(user, item, random.integers(-1, 6)) for item in rated]
        lists += [(user, item, scores[at], at + 1) for at, item in enumerate(listed)]
    # The first user has no test ratings, and the last no list.
    return (
        table("user item rating", *test).query("user != 'u0'"),
        table("user item score rank", *lists)
        .query("user != 'u7'")
        .sample(frac=1, random_state=random),
    )


def nested(frame, values):
    """Return each item's value for each user, as ranx takes them."""
    rows = list(zip(frame["user"], frame["item"], values, strict=True))
    users = set(frame["user"])
    return {user: {item: value for holder, item, value in rows if holder == user} for user in users}


def test_accuracy_agrees_with_ranx(tmp_path):
    ours, cases = [], []
    for seed in range(30):
        random = np.random.default_rng(seed)
        (test, lists), k = random_run(random), int(random.integers(1, 14))
        threshold = [None, 4][seed % 2]
        cutoff = int(random.integers(1, lists["rank"].max() + 1))
        settings = {f"ndcg_{gain}": {"gain": gain} for gain in ("elliot", "exponential")}
        uses = {name: "ndcg" if name in settings else name for name in GAINS}
        metrics = uses | {f"{name}@{cutoff}": use for name, use in uses.items()}
        options = {"relevant_from": threshold, "metrics": metrics, "settings": settings}
        found = measured(test, lists, k, TRAIN, ITEMS, **options)
        # ranx has no rule for ties, so its scores come from the ranks.
        run = nested(lists, 1 / lists["rank"])
        for name, gain in GAINS.items():
            gains = [gain(rating) if rating >= (threshold or 1) else 0 for rating in test["rating"]]
            in_ranx = "ndcg" if name.startswith("ndcg") else name
            ours += [found[name], found[f"{name}@{cutoff}"]]
            cases += [(nested(test, gains), run, f"{in_ranx}@{at}") for at in (k, cutoff)]
    # Compiling ranx takes a minute, and importing it makes folders in the home directory.
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1", "IR_DATASETS_HOME": str(tmp_path)}
    theirs = subprocess.check_output(
        [sys.executable, "-c", RANX], input=json.dumps(cases), text=True, env=environment
    )
    assert ours == pytest.approx(json.loads(theirs), abs=1e-12)
    assert len(set(ours)) > 300
