"""The arguments, defaults and results of `rerank` and `evaluate`, as the manual gives them."""

import pandas as pd
import pytest

from moregin import api
from support.tables import measured, table
from support.worked import LIST_COLUMNS, MIXED, MIXED_METRICS, SECOND, TWO_CATEGORIES, TWO_GROUPS


def test_the_defaults_are_joint_and_ten_items():
    train, items = TWO_GROUPS["train"], TWO_GROUPS["items"]
    candidates = items[["item"]].assign(user="ann", score=range(32))
    lists = api.rerank(train, items, candidates)
    assert lists.equals(api.rerank(train, items, candidates, method="Joint", k=10))
    longer = api.rerank(train, items, candidates, "OR", 12)
    tables = train, longer.query("rank > 9")[["user", "item"]], items, longer
    assert api.evaluate(*tables).equals(api.evaluate(*tables, k=10))


@pytest.mark.parametrize("method", ["OR", "CL", "PF", "MOReGIn", "Joint"])
def test_lists_have_the_documented_columns_and_the_candidates_scores(method):
    lists = api.rerank(**TWO_GROUPS, method=method, k=4)
    assert list(lists) == ([*LIST_COLUMNS, "phase"] if method == "MOReGIn" else LIST_COLUMNS)
    assert len(lists.merge(TWO_GROUPS["candidates"].astype({"score": float}))) == 4


def test_equal_scores_go_by_item_order():
    items = pd.DataFrame({"item": [5, 10, 9], "groups": "NA", "categories": "Drama"})
    candidates = table("user item score", (1, 10, 2), (1, 9, 2))
    lists = api.rerank(table("user item", (1, 5)), items, candidates, "OR", 2)
    assert lists[["user", "item"]].to_numpy().tolist() == [[1, 9], [1, 10]]


@pytest.mark.parametrize(
    ("options", "changed"),
    [
        ({}, {}),
        ({"category_counting": "first"}, {"delta_genre": 0.5, "user_miscalibration": 1.5}),
        (
            {"protocol": "paper"},
            {
                "delta_genre": 0.5,
                "user_miscalibration": 1.5,
                "ndcg": (3 + 15 * SECOND) / (63 + 15 * SECOND) / 2,
            },
        ),
    ],
)
def test_the_six_metrics_follow_the_protocol(options, changed):
    assert measured(**MIXED, k=2, **options) == pytest.approx(MIXED_METRICS | changed)


@pytest.mark.parametrize(
    ("targets", "share"), [("catalogue", 5 / 7), ("equal", 1 / 2), ({"NA": 0.9, "EU": 0.1}, 0.9)]
)
def test_evaluate_measures_against_the_group_targets(targets, share):
    found = measured(**MIXED, k=2, group_targets=targets)
    assert found["delta_total"] == pytest.approx(2 * abs(4 / 5 - share))


@pytest.mark.parametrize("method", ["PF", "MOReGIn", "Joint"])
@pytest.mark.parametrize(
    ("targets", "expected"),
    [
        ("training", "e1 n1 n2 n3"),
        ("catalogue", "e1 e2 e3 n1"),
        ({"NA": 0.5, "EU": 0.5}, "e1 e2 n1 n2"),
    ],
)
def test_rerank_meets_the_group_targets(method, targets, expected):
    lists = api.rerank(**TWO_GROUPS, method=method, k=4, group_targets=targets)
    assert sorted(lists["item"]) == expected.split()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["w1", "d1"]),
        ({"category_counting": "first"}, ["d1", "d2"]),
        ({"protocol": "paper"}, ["d1", "d2"]),
        ({"settings": {"weight": 0}}, ["w1", "w2"]),
    ],
)
def test_cl_follows_the_category_counting_and_its_weight(options, expected):
    assert list(api.rerank(**TWO_CATEGORIES, method="CL", k=2, **options)["item"]) == expected


@pytest.mark.parametrize(("method", "default"), [("PF", True), ("Joint", False)])
def test_exposure_exchanges_places_within_lists(method, default):
    users = pd.DataFrame({"user": range(20)})
    train = users.merge(table("item", "n5", "e5"), how="cross")
    candidates = users.merge(table("item score", ("n1", 9), ("e1", 8)), how="cross")

    def led_by_eu(**settings):
        lists = api.rerank(train, TWO_GROUPS["items"], candidates, method, 2, settings=settings)
        return len(lists.query("rank == 1 and item == 'e1'"))

    # An exchange moves 1 - SECOND = 0.37 of an item, and 10 give the groups equal exposure.
    assert led_by_eu(exposure=False) == 0 and 8 <= led_by_eu(exposure=True) <= 12
    assert led_by_eu() == led_by_eu(exposure=default)


@pytest.mark.parametrize(
    ("settings", "expected"), [({}, ["b1", "b2"]), ({"buckets": "each"}, ["n", "e"])]
)
def test_the_buckets_of_moregin(settings, expected):
    names, groups = ["n", "e", "b1", "b2"], ["NA", "EU"] + ["NA|EU"] * 3
    items = pd.DataFrame({"item": [*names, "seen"], "groups": groups, "categories": "War"})
    candidates = pd.DataFrame({"user": "ann", "item": names, "score": [4, 3, 2, 1]})
    lists = api.rerank(TWO_CATEGORIES["train"], items, candidates, "MOReGIn", 2, settings=settings)
    assert list(lists["item"]) == expected and list(lists["phase"]) == [1, 1]


@pytest.mark.parametrize(
    ("weight", "expected", "objective"), [(0.25, ["w1", "d1"], 2 - 0.25 * 4), (8, ["d1", "w1"], 0)]
)
def test_joint_weighs_miscalibration_and_reports_in_attrs(weight, expected, objective):
    """Each user's better score, scaled to 1, is in the other's category: a miscalibration of 2."""
    train = table("user item", ("ann", "d2"), ("bob", "w2"))
    candidates = table(
        "user item score", ("ann", "w1", 9), ("ann", "d1", 3), ("bob", "d1", 7), ("bob", "w1", 5)
    )
    options = {"settings": {"weight": weight}, "category_counting": "first"}
    lists = api.rerank(train, TWO_CATEGORIES["items"], candidates, "Joint", 1, **options)
    assert list(lists["item"]) == expected and not lists.attrs["misses"]
    assert lists.attrs["objective"] == pytest.approx(objective)
    assert lists.attrs["bound"] >= objective - 1e-9


@pytest.mark.parametrize(
    ("headers", "options"),
    [
        ("user_id item_id ratings group category", {}),
        ("User-ID movieId Rating continent genre", {}),
        ("USER movie_id RATINGS Continents Genres", {}),
        ("user isbn rating land genre", {"columns": {"item": "isbn", "groups": ["none", "land"]}}),
    ],
)
def test_columns_are_found_under_their_other_names(headers, options):
    roles = ["user", "item", "rating", "groups", "categories"]
    names = dict(zip(roles, headers.split(), strict=True))
    tables = {name: frame.rename(columns=names) for name, frame in MIXED.items()}
    assert measured(**tables, k=2, **options) == pytest.approx(MIXED_METRICS)


def test_a_user_without_training_ratings_gets_the_mean_users_shares():
    known = TWO_CATEGORIES["candidates"]
    tables = TWO_CATEGORIES | {"candidates": pd.concat([known, known.assign(user="new")])}
    lists = api.rerank(**tables, method="CL", k=2)
    assert list(lists.query("user == 'new'")["item"]) == ["w1", "d1"]


def test_an_item_rated_in_training_keeps_its_place_as_a_miss():
    lists = table("user item rank", ("ann", "b", 1), ("ann", "d", 2))
    found = measured(**MIXED | {"lists": lists, "test": MIXED["test"][:3]}, k=2)
    assert found["ndcg"] == pytest.approx(5 * SECOND / (5 + 3 * SECOND))


@pytest.mark.parametrize(
    "change",
    [
        {"k": 0},
        {"group_targets": {"NA": 1}},
        {"category_counting": "all"},
        {"lists": table("user item score", ("ann", "c", float("inf")))},
        {"lists": table("user item", ("ann", "c"), ("ann", "c"))},
    ],
    ids=["k", "a group left out", "counting", "an infinite score", "a pair twice"],
)
def test_evaluate_refuses_bad_input(change):
    with pytest.raises(api.InputError):
        api.evaluate(**MIXED | change)
