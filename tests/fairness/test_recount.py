"""The metrics of `fairness` and of the groups of users, held to literal recounts."""

import io
import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from moregin import api
from moregin.cli import main
from moregin.metrics.disparity import entry_metrics
from support.tables import ITEMS, TRAIN, flags, measured, table

K = 4


def made_up(seed):
    """Return ratings, items, lists of which some are short, and users, with some values missing."""
    random, ids = np.random.default_rng(seed), [f"i{item}" for item in range(30)]
    items = pd.DataFrame({"item": ids, "categories": random.choice(list("xyz"), 30)})
    items["groups"] = ["N", "S", "N|S"] * 10
    items["country"] = random.permutation(["a", "b", "c", "a|c", ""] * 6)
    users = pd.DataFrame({"user": [f"u{user}" for user in range(20)]})
    users["age"] = random.permutation(["1", "18", "25", ""] * 5)
    train, test, lists = [], [], []
    for user in users["user"]:
        order = random.permutation(ids)
        train += [(user, item, 3) for item in order[: random.integers(1, 8)]]
        test += [(user, item, random.integers(1, 6)) for item in order[8:16]]
        listed = random.permutation(order[8:])[: random.integers(2, K + 1)]
        lists += [(user, item, rank) for rank, item in enumerate(listed, 1)]
    rated = (table("user item rating", *rows) for rows in (train, test))
    return *rated, items, table("user item rank", *lists), users


def shares(rows, labels, weight=lambda row: 1):
    counts = Counter()
    for row in rows.itertuples():
        for label in filter(None, labels[row.item].split("|")):
            counts[label] += weight(row)
    return Counter({label: count / counts.total() for label, count in counts.items()})


@pytest.mark.parametrize("seed", range(4))
def test_every_entry_equals_a_literal_recount(seed):
    train, test, items, lists, users = made_up(seed)
    fairness = [
        {"attribute": "groups", "within": "age"},
        {"attribute": "country", "measure": "exposure"},
        {"attribute": "country", "at_least": {"b": 0.5}, "at_most": {"a": 0.1, "c": 0.9}},
        {"attribute": "groups", "targets": {"N": 0.9, "S": 0.1}},
        {"attribute": "groups", "at_most": {"N": 1}},
    ]
    found = api.evaluate(train, test, items, lists, K, None, users, fairness)
    groups, countries = (items.set_index("item")[name] for name in ("groups", "country"))
    everyone = [lists]
    by_age = [
        lists[lists["user"].isin(users.query("age == @age")["user"])] for age in ("1", "18", "25")
    ]

    def exact(targets):
        return {label: (share, share) for label, share in targets.items()}

    recounts = {
        "": (groups, everyone, exact(shares(train, groups))),
        "[groups within age]": (groups, by_age, exact(shares(train, groups))),
        "[country]": (countries, everyone, exact(shares(train, countries))),
        "[country (2)]": (countries, everyone, {"a": (0, 0.1), "b": (0.5, 1), "c": (0, 0.9)}),
        "[groups]": (groups, everyone, exact({"N": 0.9, "S": 0.1})),
        "[groups (2)]": (groups, everyone, {"N": (0, 1)}),
    }
    weights = {
        "delta_total": lambda row: 1,
        "delta_exposure": lambda row: 1 / math.log2(row.rank + 1),
    }
    expected = {
        name + subject: max(
            sum(
                max(low - in_part[label], in_part[label] - high, 0)
                for label, (low, high) in bounds.items()
            )
            for in_part in (shares(part, labels, weight) for part in parts)
        )
        for subject, (labels, parts, bounds) in recounts.items()
        for name, weight in weights.items()
    }
    values = found.set_index("metric")["value"]
    assert values.filter(regex="total|exposure").to_dict() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("fairness", "subjects"),
    [
        (None, []),
        ([{"attribute": "groups", "measure": "exposure", "targets": "equal"}], []),
        ([{"attribute": "groups", "targets": "training"}], ["groups"]),
        ([{"attribute": "a"}, {"attribute": "a", "measure": "exposure"}], ["a"]),
        (
            [{"attribute": "a", "within": "b"}, {"attribute": "a", "within": "c"}],
            ["a within b", "a within c", "a"],
        ),
    ],
)
def test_the_metrics_names_follow_from_the_config(fairness, subjects):
    names = [f"delta_{kind}[{subject}]" for subject in subjects for kind in ("total", "exposure")]
    assert [metric.name for metric in entry_metrics(fairness, "equal")] == names


def test_the_sum_over_all_users_stands_beside_that_of_the_worst_group():
    train, test, items, lists, users = made_up(0)
    within, plain = (
        api.evaluate(train, test, items, lists, K, None, users, [entry]).set_index("metric")[
            "value"
        ]
        for entry in ({"attribute": "country", "within": "age"}, {"attribute": "country"})
    )
    assert within["delta_total[country within age]"] > plain["delta_total[country]"]
    assert within["delta_total[country]"] == plain["delta_total[country]"]


def test_a_group_of_users_has_the_metrics_of_its_own_lists():
    train, test, items, lists, users = made_up(1)
    found = api.evaluate(train, test, items, lists, K, users=users)
    plain = api.evaluate(train, test, items, lists, K)
    assert found.equals(plain) and not plain.attrs
    records = pd.DataFrame(found.attrs["user_groups"])
    assert set(records["attribute"]) == {"activity", "age"}
    for metric in ("ndcg", "user_miscalibration"):
        by_age = records.query("attribute == 'age' and metric == @metric")
        means = [
            measured(test.merge(group), lists.merge(group), K, train, items)[metric]
            for group in (users[users["age"] == age][["user"]] for age in ("1", "18", "25"))
        ]
        assert by_age["value"].tolist() == pytest.approx(means) and set(by_age["users"]) == {5}
        assert by_age["gap"].tolist() == pytest.approx([max(means) - min(means)] * 3)


def test_the_commands_take_entries_and_lists_of_them(tmp_path, capsys):
    users = table("user age", ("u", 1), ("v", 18))
    candidates = table("user item score", *((u, i, -n) for u in "uv" for n, i in enumerate("cedf")))
    options = [*flags(tmp_path, train=TRAIN, items=ITEMS, users=users), "--k=2"]
    options += ["--fairness", "{attribute: groups, at_least: {S: 1}, within: age}"]
    options += ["--fairness", '[{"attribute": "popularity"}]']
    out, test = (
        str(tmp_path / "out.tsv"),
        flags(tmp_path, test=table("user item", ("u", "d"), ("v", "c"))),
    )
    rerank = ["rerank", *options, *flags(tmp_path, candidates=candidates), "--out", out]
    assert main([*rerank, "--method=Joint"]) == 0
    assert list(pd.read_csv(out, sep="\t")["item"]) == list("dfdf")

    def printed(*more):
        assert main(["evaluate", *options, *test, "--lists", out, *more]) == 0
        return pd.read_csv(io.StringIO(capsys.readouterr().out))

    values = printed().set_index("metric")["value"]
    assert values["delta_total[groups within age]"] == 0 and values["delta_total[popularity]"] == 2
    by_age = printed("--user-groups").query("attribute == 'age' and metric == 'ndcg'")
    assert by_age[["value", "gap"]].to_numpy().tolist() == [[1, 1], [0, 1]]
    assert main([*rerank, "--method=OR", "--fairness={attribute: ["]) == 1
    assert "--fairness '{attribute: [': not valid YAML" in capsys.readouterr().err
