"""What a user's function learns of the targets, and what is recorded of it. Cases are worked by hand."""

import json
import threading

import numpy as np
import pandas as pd
import pytest

from moregin import api
from moregin.components import declare
from moregin.testing import check_reranker
from support.tables import table

TRAIN = table("user item rating", *((*pair, 1) for pair in ["ua", "ub", "uc", "va", "vb", "wa"]))
ITEMS = table(
    "item groups categories",
    *[("a", "EU", "y|x"), ("b", "EU", "x"), ("c", "AS", "z"), ("d", "EU", "x"), ("e", "AS|EU", "")],
)
USERS = table("user age", ("u", "20"), ("v", "30"), ("w", ""))
CANDIDATES = table(
    "user item score", *(row for user in "uvw" for row in [(user, "d", 2), (user, "e", 1)])
)
FAIRNESS = [
    {"attribute": "groups"},
    {"attribute": "groups", "measure": "exposure", "at_least": {"AS": 0.25}, "within": "age"},
]
FRAMES = ("users", "items", "targets", "item_labels", "user_groups", "user_shares", "item_shares")


def rerank(function, **options):
    return api.rerank(TRAIN, ITEMS, CANDIDATES, function, 1, USERS, **options)


def given(**options):
    seen = []
    rerank(lambda candidates, data, k: seen.append(data) or candidates, **options)
    return seen[0]


def rows(frame, columns):
    assert list(frame) == columns.split()
    return [tuple(row) for row in frame.round(9).to_numpy()]


def reporting(**attrs):
    def mine(candidates, data, k):
        candidates.attrs = attrs
        return candidates

    return rerank(mine).attrs


def test_the_targets_with_the_items_and_users_that_count_for_them():
    data = given(fairness=FAIRNESS)
    assert rows(data.targets, "entry attribute measure user_group label low high") == [
        (0, "groups", "visibility", "", "AS", round(1 / 6, 9), round(1 / 6, 9)),
        (0, "groups", "visibility", "", "EU", round(5 / 6, 9), round(5 / 6, 9)),
        (1, "groups", "exposure", "20", "AS", 0.25, 1),
        (1, "groups", "exposure", "20", "EU", 0, 1),
        (1, "groups", "exposure", "30", "AS", 0.25, 1),
        (1, "groups", "exposure", "30", "EU", 0, 1),
    ]
    labels = [*zip("abcdee", ["EU", "EU", "AS", "EU", "AS", "EU"], strict=True)]
    assert rows(data.item_labels, "entry item label") == [
        (entry, *pair) for entry in (0, 1) for pair in labels
    ]
    assert rows(data.user_groups, "entry user user_group") == [
        *((0, user, "") for user in "uvw"),
        *[(1, "u", "20"), (1, "v", "30")],
    ]
    assert given(group_targets="equal").targets["low"].tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("counting", "of_v", "of_a"),
    [
        ("first", {"x": 0.5, "y": 0.5}, {"y": 1}),
        ("split", {"x": 0.75, "y": 0.25}, {"x": 0.5, "y": 0.5}),
    ],
)
def test_the_shares_follow_the_counting(counting, of_v, of_a):
    data = given(category_counting=counting)
    by_user = rows(data.user_shares, "user category share")
    by_item = rows(data.item_shares, "item category share")
    assert {category: share for user, category, share in by_user if user == "v"} == of_v
    assert {category: share for item, category, share in by_item if item == "a"} == of_a


def test_the_bands_unless_the_data_has_such_columns():
    seen = []

    @declare(needs=["popularity", "activity"])
    def model(data, top_n):
        seen.append((data.items["popularity"].tolist(), data.users["activity"].tolist()))
        with pytest.raises(AttributeError, match="only a re-ranker or a metric is given"):
            _ = data.targets
        return CANDIDATES

    api.recommend(TRAIN, ITEMS, model)
    api.recommend(TRAIN, ITEMS.assign(popularity=7), model, users=USERS.assign(activity="x"))
    assert seen == [
        (["head", "middle", "tail", "tail", "tail"], ["high", "middle", "low"]),
        ([7] * 5, ["x"] * 3),
    ]


def test_a_metric_gets_the_same_frames_whatever_the_test_set_holds():
    seen, expected = [], given(fairness=FAIRNESS)
    metric = {"mine": lambda lists, data, k: seen.append(data) or 0}
    for pairs in (["ud"], ["ue", "ve", "we", "xe"]):
        test = table("user item rating", *((*pair, 1) for pair in pairs))
        api.evaluate(TRAIN, test, ITEMS, CANDIDATES, 1, metric, USERS, FAIRNESS)
        for name in FRAMES:
            pd.testing.assert_frame_equal(getattr(seen[-1], name), getattr(expected, name))
    with pytest.raises(AttributeError, match="only a metric is given data.test"):
        _ = expected.test


def test_a_function_is_recounted_against_every_entry_even_if_it_edits_them(caplog):
    def lenient(candidates, data, k):
        data.targets.loc[:, ["low", "high"]] = 0.0, 1.0
        return candidates

    facts = rerank(lenient, fairness=FAIRNESS).attrs
    missed = {f"exposure of group 'AS' within age '{age}'": -0.25 for age in (20, 30)}
    assert missed.items() <= facts["misses"].items() and "ignored" not in facts
    assert "lenient ends short of its aim" in caplog.text and "cannot aim" not in caplog.text


def test_a_function_that_never_asks_for_the_default_aims_is_not_warned_of_them(caplog):
    def asks(candidates, data, k):
        assert len(data.targets) and len(data.user_shares)
        return candidates

    facts = rerank(lambda candidates, data, k: candidates, group_targets="equal").attrs
    assert facts == {"misses": {"group 'AS'": -0.5, "group 'EU'": 0.5}, "shortfall": 1}
    assert "short" not in caplog.text
    assert "calibration_shortfall" in rerank(asks, group_targets="equal").attrs
    assert "asks ends short of its aim for groups" in caplog.text


def test_attrs_become_facts_that_json_holds():
    facts = reporting(
        n=np.int64(3),
        on=np.True_,
        gap=np.nan,
        by={7: (np.ones(1), "é")},
        price=pd.Series({"EU": 2}),
    )
    expected = {"n": 3, "on": True, "gap": None, "by": {"7": [[1], "é"]}, "price": {"EU": 2}}
    assert expected.items() <= json.loads(json.dumps(facts, allow_nan=False)).items()


def test_attrs_never_stand_for_moregins_own_facts(caplog):
    claimed = dict.fromkeys(["shortfall", "ignored", "tuning", "notes", "sources", "own"], -1)
    assert reporting(**claimed) == reporting() | {"own": claimed}
    assert "They are kept under 'own'" in caplog.text


def endless():
    held = []
    held.append(held)
    return held


@pytest.mark.parametrize(
    "value",
    [TRAIN, threading.Lock(), [{1}], np.inf, 10**400, "\ud800", {1: 0, "1": 0}, endless()],
    ids=lambda value: type(value).__name__,
)
def test_what_cannot_be_stored_is_refused(value):
    with pytest.raises(api.InputError, match=r"mine returned attrs\['x'\], which cannot be stored"):
        reporting(x=value)


def test_the_contract_gives_the_entries_and_lets_facts_vary():
    seen = []

    def timed(candidates, data, k):
        seen.append(set(data.targets["attribute"]))
        candidates.attrs["seconds"] = len(seen)
        return candidates

    check_reranker(timed, fairness=[{"attribute": "popularity"}])
    assert seen[0] == {"popularity"}
