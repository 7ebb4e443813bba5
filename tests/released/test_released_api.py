"""`moregin.api`, as docs/own-lists.md described it at the release d0c0dbd."""

import logging

import numpy as np
import pandas as pd
import pytest

from moregin import api
from released import made_up
from released.as_a_user import items_by_user, metrics_in
from released.made_up import LIST_COLUMNS, METRICS, MIXED_METRICS, RERANKERS, SECOND, frame


def reranked(tables, method, k, **options):
    return api.rerank(
        tables["train"], tables["items"], tables["candidates"], method, k=k, **options
    )


def measured(tables, k=2, **options):
    inputs = (tables[name] for name in ("train", "test", "items", "lists"))
    return metrics_in(api.evaluate(*inputs, k=k, **options), METRICS)


def with_rows(table, *rows):
    return pd.concat([table, pd.DataFrame(rows, columns=table.columns)], ignore_index=True)


@pytest.fixture
def warned(caplog):
    caplog.set_level(logging.WARNING, "moregin")
    return lambda: any(
        record.levelno == logging.WARNING and record.name.partition(".")[0] == "moregin"
        for record in caplog.records
    )


def test_the_example_gives_what_the_manual_prints():
    train, test, items, candidates = made_up.example().values()
    lists = api.rerank(train, items, candidates, "Joint", k=2)
    assert list(lists.columns) == LIST_COLUMNS
    assert lists.to_numpy().tolist() == [
        ["ann", "c", 9, 1],
        ["ann", "d", 1, 2],
        ["bob", "c", 9, 1],
        ["bob", "f", 7, 2],
    ]
    metrics = api.evaluate(train, test, items, lists, k=2)
    assert list(metrics.columns[:2]) == ["metric", "value"]
    assert list(metrics["metric"][:6]) == METRICS
    assert list(metrics["value"][:6]) == pytest.approx(
        [0, 0, 0.815465, 0.815465, 0, 0.226294], abs=1e-6
    )


def test_the_tables_and_the_method_may_be_passed_by_name():
    tables = made_up.example()
    test = tables.pop("test")
    lists = api.rerank(**tables, method="OR", k=2)
    assert items_by_user(lists) == {"ann": ["c", "e"], "bob": ["c", "e"]}
    found = api.evaluate(train=tables["train"], test=test, items=tables["items"], lists=lists, k=2)
    assert metrics_in(found, ["delta_total"]) == pytest.approx({"delta_total": 1})


def test_the_defaults_are_joint_and_ten_items():
    ratings, items = made_up.library()
    candidates = made_up.scores_for_all(ratings, items)
    lists = api.rerank(ratings, items, candidates)
    assert set(lists.groupby("user").size()) == {10}
    assert lists.equals(api.rerank(ratings, items, candidates, "Joint", 10))
    longer = api.rerank(ratings, items, candidates, "OR", 12)
    assert api.evaluate(ratings, ratings, items, longer).equals(
        api.evaluate(ratings, ratings, items, longer, 10)
    )


@pytest.mark.parametrize("method", RERANKERS)
def test_a_list_is_k_distinct_candidates_or_all_where_there_are_fewer(method):
    tables = made_up.example()
    tables["candidates"] = tables["candidates"].iloc[:4]
    lists = reranked(tables, method, 2)
    assert list(lists.columns) == LIST_COLUMNS + ["phase"] * (method == "MOReGIn")
    assert lists[["user", "rank"]].to_numpy().tolist() == [["ann", 1], ["ann", 2], ["bob", 1]]
    assert not lists.duplicated(["user", "item"]).any()
    assert len(lists.merge(tables["candidates"].astype({"score": float}))) == 3


@pytest.mark.parametrize("kind", [str, lambda path: path], ids=["text", "Path"])
def test_inputs_may_be_paths_of_csv_tsv_and_parquet(tmp_path, kind):
    tables = made_up.example()
    train, test, items, candidates, lists = (
        kind(tmp_path / name) for name in ("a.csv", "b.csv", "c.parquet", "d.tsv", "e.tsv")
    )
    tables["train"].to_csv(train, index=False)
    tables["test"].to_csv(test, index=False, sep=";")
    tables["items"].to_parquet(items)
    tables["candidates"].to_csv(candidates, sep="\t", index=False, header=False)  # as Elliot's
    api.rerank(train, items, candidates, "Joint", k=2).to_csv(lists, sep="\t", index=False)
    found = metrics_in(api.evaluate(train, test, items, lists, k=2), ["delta_total", "ndcg"])
    assert found == pytest.approx({"delta_total": 0, "ndcg": (1 + SECOND) / 2})


def test_ids_come_back_as_text_and_equal_scores_go_by_item_order():
    tables = {
        "train": frame("user item", (1, 5)),
        "items": pd.DataFrame({"item": [5, 10, 9], "groups": "NA", "categories": "Drama"}),
        "candidates": frame("user item score", (1, 10, 2), (1, 9, 2)),
    }
    assert items_by_user(reranked(tables, "OR", 2)) == {"1": ["9", "10"]}


def test_the_metrics_have_their_definitions():
    assert measured(made_up.mixed()) == pytest.approx(MIXED_METRICS)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"k": 1}, {"delta_total": 2 * (2 / 3 - 3 / 5), "ndcg_list": 1 / 2, "ndcg": 3 / 63 / 2}),
        ({"group_targets": "training", "category_counting": "first"}, MIXED_METRICS),
        ({"group_targets": "catalogue"}, {"delta_total": 2 * (4 / 5 - 5 / 7)}),
        ({"group_targets": "equal"}, {"delta_total": 2 * (4 / 5 - 1 / 2)}),
        ({"group_targets": {"NA": 0.9, "EU": 0.1}}, {"delta_total": 2 * (0.9 - 4 / 5)}),
        ({"category_counting": "split"}, {"delta_genre": 1, "user_miscalibration": (0 + 2) / 2}),
    ],
)
def test_options_of_evaluate(options, expected):
    found = measured(made_up.mixed(), **options)
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("dropped", "options", "first"),
    [
        ([], {}, "e"),
        (["rank"], {}, "d"),
        (["rank", "score"], {}, "c"),
        ([], {"order": "file"}, "c"),
    ],
)
def test_evaluate_orders_by_rank_else_by_score_else_by_row(dropped, options, first):
    lists = frame(
        "user item score rank", ("ann", "c", 1, 2), ("ann", "d", 9, 3), ("ann", "e", 5, 1)
    )
    found = measured(made_up.mixed() | {"lists": lists.drop(columns=dropped)}, k=1, **options)
    assert found["ndcg"] == pytest.approx({"c": 3, "e": 15, "d": 63}[first] / 63)


@pytest.mark.parametrize("method", ["PF", "MOReGIn", "Joint"])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "e1 n1 n2 n3"),
        ({"group_targets": "training"}, "e1 n1 n2 n3"),
        ({"group_targets": "catalogue"}, "e1 e2 e3 n1"),
        ({"group_targets": "equal"}, "e1 e2 n1 n2"),
        ({"group_targets": {"NA": 0.25, "EU": 0.75}}, "e1 e2 e3 n1"),
    ],
)
def test_rerank_meets_the_group_targets(method, options, expected):
    assert sorted(reranked(made_up.two_groups(), method, 4, **options)["item"]) == expected.split()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["d1", "d2"]),
        ({"category_counting": "first"}, ["d1", "d2"]),
        ({"category_counting": "split"}, ["w1", "d1"]),
        ({"settings": {"weight": 0}}, ["w1", "w2"]),
    ],
)
def test_cl_follows_the_category_counting_and_its_weight(options, expected):
    lists = reranked(made_up.two_categories(), "CL", 2, **options)
    assert items_by_user(lists) == {"ann": expected}


@pytest.mark.parametrize(("method", "default"), [("PF", True), ("Joint", False)])
def test_exposure_exchanges_places_within_lists(method, default):
    users = pd.DataFrame({"user": [f"u{number}" for number in range(20)]})
    tables = made_up.example() | {
        "train": users.merge(frame("item", "a", "b"), how="cross"),
        "candidates": users.merge(frame("item score", ("c", 9), ("d", 8)), how="cross"),
    }

    def led_by_eu(settings):
        lists = items_by_user(reranked(tables, method, 2, settings=settings))
        return list(lists.values()).count(["d", "c"])

    # An exchange moves 1 - SECOND = 0.37 of an item, and 10 give the groups equal exposure.
    assert led_by_eu({"exposure": False}) == 0
    assert 8 <= led_by_eu({"exposure": True}) <= 12
    assert led_by_eu({}) == led_by_eu({"exposure": default})


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, ["b1", "b2"]), ({"buckets": "sets"}, ["b1", "b2"]), ({"buckets": "each"}, ["n", "e"])],
)
def test_the_buckets_of_moregin(settings, expected):
    names = ["n", "e", "b1", "b2"]
    tables = {
        "train": frame("user item", ("ann", "seen")),
        "items": pd.DataFrame(
            {"item": [*names, "seen"], "groups": ["NA", "EU"] + ["NA|EU"] * 3, "categories": "War"}
        ),
        "candidates": pd.DataFrame({"user": "ann", "item": names, "score": [4, 3, 2, 1]}),
    }
    lists = reranked(tables, "MOReGIn", 2, settings=settings)
    assert items_by_user(lists) == {"ann": expected}
    assert list(lists["phase"]) == [1, 1]


@pytest.mark.parametrize(
    ("weight", "expected", "objective"),
    [(0.25, {"ann": ["w1"], "bob": ["d1"]}, 2 - 0.25 * 4), (8, {"ann": ["d1"], "bob": ["w1"]}, 0)],
)
def test_joint_weighs_miscalibration_and_reports_in_attrs(weight, expected, objective):
    """Each user's better score, scaled to 1, is in the other's category: a miscalibration of 2."""
    tables = made_up.two_categories() | {
        "train": frame("user item", ("ann", "d2"), ("bob", "w2")),
        "candidates": frame(
            "user item score",
            ("ann", "w1", 9),
            ("ann", "d1", 3),
            ("bob", "d1", 7),
            ("bob", "w1", 5),
        ),
    }
    lists = reranked(tables, "Joint", 1, settings={"weight": weight})
    assert items_by_user(lists) == expected
    assert lists.attrs["objective"] == pytest.approx(objective)
    assert lists.attrs["bound"] >= objective - 1e-9
    assert not lists.attrs["misses"]


def test_joint_stops_within_its_tolerance():
    lists = reranked(made_up.two_groups(), "Joint", 4, settings={"tolerance": 0.3})
    assert items_by_user(lists) == {"ann": ["e1", "e2", "n1", "n2"]}


def test_joint_reports_a_target_that_the_candidates_cannot_meet(warned):
    tables = made_up.two_groups()
    tables["candidates"] = tables["candidates"].iloc[:4]
    misses = reranked(tables, "Joint", 4).attrs["misses"]
    assert any("NA" in name for name in misses) and warned()


def test_columns_and_separator():
    """`country` is the first of its list that the table has; None says there is no rating."""
    names = {"user": "reader", "item": "isbn", "rating": "stars"}
    names |= {"groups": "country", "categories": "subjects"}
    options = {"columns": names | {"groups": ["absent", "country"]}, "separator": "/"}

    def renamed(tables):
        tables["items"] = tables["items"].replace(r"\|", "/", regex=True)
        return {name: table.rename(columns=names) for name, table in tables.items()}

    assert measured(renamed(made_up.mixed()), **options) == pytest.approx(MIXED_METRICS)
    tables = renamed(made_up.two_categories())
    options["columns"]["rating"] = None
    lists = reranked(tables, "CL", 2, category_counting="split", **options)
    assert items_by_user(lists) == {"ann": ["w1", "d1"]}


@pytest.mark.parametrize(
    "headers",
    [
        "user_id item_id ratings group category",
        "User-ID movieId Rating continent genre",
        "USER movie_id RATINGS Continents Genres",
    ],
)
def test_columns_are_found_under_their_other_names(headers):
    roles = ["user", "item", "rating", "groups", "categories"]
    names = dict(zip(roles, headers.split(), strict=True))
    tables = {name: table.rename(columns=names) for name, table in made_up.mixed().items()}
    assert measured(tables) == pytest.approx(MIXED_METRICS)


def test_a_cell_may_be_a_parquet_list(tmp_path):
    tables = made_up.mixed()
    items = tables["items"]
    items.assign(
        groups=items["groups"].str.split("|"), categories=items["categories"].str.split("|")
    ).to_parquet(path := tmp_path / "items.parquet")
    assert measured(tables | {"items": path}) == pytest.approx(MIXED_METRICS)


@pytest.mark.parametrize(
    "row",
    [("ann", "f", -np.inf), ("ann", "unlisted", 99), ("ann", "a", 99)],
    ids=["padding", "no group", "rated in training"],
)
def test_rerank_drops_with_a_warning(row, warned):
    tables = made_up.example()
    tables["candidates"] = with_rows(tables["candidates"], row)
    assert items_by_user(reranked(tables, "OR", 4))["ann"] == ["c", "e", "d"]
    assert warned()


def test_a_user_without_training_ratings_gets_the_mean_users_shares(warned):
    tables = made_up.two_categories()
    tables["candidates"] = pd.concat(
        [tables["candidates"], tables["candidates"].assign(user="new")]
    )
    lists = reranked(tables, "CL", 2)
    assert items_by_user(lists) == {"ann": ["d1", "d2"], "new": ["d1", "d2"]} and warned()
    found = measured(tables | {"test": frame("user item", ("new", "d1")), "lists": lists})
    assert found["user_miscalibration"] == pytest.approx(0)


def test_evaluate_drops_padding_and_keeps_what_was_rated_in_training(warned):
    lists = frame("user item score", ("ann", "b", 9), ("ann", "d", -np.inf))
    found = measured(made_up.mixed() | {"lists": lists})
    # Only b is left, all EU and all War, and bob is left out.
    assert [found[name] for name in METRICS] == pytest.approx([6 / 5, 1, 0, 0, 1, 6 / 5])
    assert warned()


def test_a_user_without_test_ratings_is_left_out_of_the_ndcgs(warned):
    tables = made_up.mixed()
    tables["test"] = tables["test"].query("user == 'ann'")
    doubled = {name: 2 * MIXED_METRICS[name] for name in ("ndcg", "ndcg_list")}
    assert measured(tables) == pytest.approx(MIXED_METRICS | doubled) and warned()


def test_evaluate_refuses_an_item_without_a_group_only_among_the_first_k():
    tables = made_up.mixed()
    tables["lists"] = with_rows(tables["lists"], ("ann", "unlisted", 3))
    assert measured(tables, k=2) == pytest.approx(MIXED_METRICS)
    with pytest.raises(api.InputError):
        measured(tables, k=3)


@pytest.mark.parametrize("row", [("ann", "f", np.nan), ("ann", "f", np.inf), ("ann", "c", 3)])
def test_a_bad_score_or_a_repeated_pair_is_an_input_error(row):
    tables = made_up.example()
    tables["lists"] = tables["candidates"] = with_rows(tables["candidates"], row)
    with pytest.raises(api.InputError):
        reranked(tables, "OR", 2)
    with pytest.raises(api.InputError):
        measured(tables)


@pytest.mark.parametrize(
    "options",
    [
        {"k": 0},
        {"group_targets": "no such targets"},
        {"group_targets": {"NA": 1}},
        {"group_targets": {"NA": 0.6, "EU": 0.6}},
        {"category_counting": "no such counting"},
        {"columns": {"groups": "no such column"}},
    ],
    ids=str,
)
def test_a_bad_option_is_an_input_error(options):
    with pytest.raises(api.InputError):
        reranked(made_up.example(), "OR", **{"k": 2} | options)
    with pytest.raises(api.InputError):
        measured(made_up.mixed(), **options)


@pytest.mark.parametrize(
    ("method", "settings"),
    [("no such method", {}), ("Joint", {"no such setting": 1}), ("CL", {"weight": 2})],
)
def test_a_bad_method_or_setting_is_an_input_error(method, settings):
    with pytest.raises(api.InputError):
        reranked(made_up.example(), method, 2, settings=settings)
