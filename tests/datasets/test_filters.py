"""`min_ratings` and `max_items`, against a literal version that drops one user or item at a time."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from moregin.core.errors import InputError
from moregin.datasets.filters import MinRatings, filtered
from moregin.datasets.share_changes import share_changes, warn_of_share_changes
from support import cases


def named_rows(dataset, part):
    return [
        (dataset.user_ids[user], dataset.item_ids[item], rating)
        for user, item, rating in zip(part.users, part.items, part.ratings, strict=True)
    ]


def literal_core(rows, least):
    for side, fewest in enumerate((least.user, least.item)):
        for name, count in Counter(row[side] for row in rows).items():
            if count < fewest:
                return literal_core([row for row in rows if row[side] != name], least)
    return rows


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("max_items", [None, 20])
def test_the_core_is_the_literal_one_and_all_keep_their_labels(seed, max_items):
    whole, _ = cases.random_case(seed, n_users=30)
    whole = replace(
        whole, item_attributes={"id": whole.item_ids}, user_attributes={"id": whole.user_ids}
    )
    rows, least = named_rows(whole, whole.train), MinRatings(3, 3)
    counts = Counter(item for _, item, _ in rows)
    most_rated = sorted(whole.item_ids, key=lambda item: -counts[item])[:max_items]
    expected = literal_core([row for row in rows if row[1] in most_rated], least)

    kept = filtered(whole, least, max_items)
    assert named_rows(kept, kept.train) == expected
    assert {*kept.user_ids, *kept.item_ids} == {name for row in expected for name in row[:2]}
    assert kept.user_attributes == {"id": kept.user_ids}
    before, after = (
        set(zip(*dataset.item_columns().values(), strict=True)) for dataset in (whole, kept)
    )
    assert after <= before


def test_dropping_goes_on_until_it_is_stable_and_empty_labels_go(caplog):
    # Users 0 and 1 share items 0 and 1. A chain hangs from them, and comes off link by link.
    rows = [(0, 0), (0, 1), (1, 0), (1, 1), (2, 1), (2, 2), (3, 2), (3, 3), (4, 3), (4, 4)]
    whole = cases.dataset("CBAAA", "xxxyy", [(*row, 1) for row in rows])
    kept = filtered(whole, MinRatings(2, 2))
    assert kept.item_columns() == {
        "item": ["i0", "i1"],
        "groups": ["C", "B"],
        "categories": ["x"] * 2,
    }
    assert (kept.groups.names, kept.categories.names) == (["B", "C"], ["x"])
    assert "keeps 4 of 10 ratings, 2 of 5 users and 2 of 5 items" in caplog.text
    with pytest.raises(InputError, match="no rating is left by min_ratings: {user: 3, item: 0}"):
        filtered(whole, MinRatings(user=3))


def test_the_parts_of_a_given_split_count_together_and_stay_apart():
    whole = cases.dataset("AAA", "xxx", [(0, 0, 1), (1, 0, 2)], [(0, 1, 3), (1, 1, 4)])
    kept = filtered(replace(whole, validation=cases.interactions([(1, 2, 5)])), MinRatings(3))
    assert [named_rows(kept, part) for part in (kept.train, kept.validation, kept.test)] == [
        [("u1", "i0", 2)],
        [("u1", "i2", 5)],
        [("u1", "i1", 4)],
    ]
    with pytest.raises(InputError, match="no rating of `test` is left by max_items: 1"):
        filtered(replace(whole, test=whole.test.take(np.array([1]))), MinRatings(), 1)


def test_the_most_rated_items_are_those_of_all_parts_together():
    whole = cases.dataset("AA", "xx", [(0, 0, 1), (1, 0, 1), (2, 1, 1)], [(0, 1, 1), (1, 1, 1)])
    assert filtered(whole, MinRatings(), 1).item_ids == ["i1"]


def share_warnings(caplog, groups, ratings_of_items, least, *arguments, **attributes):
    rows = [(user, item, 1) for item, count in enumerate(ratings_of_items) for user in range(count)]
    whole = replace(cases.dataset(groups, "x" * len(groups), rows), item_attributes=attributes)
    changes = share_changes(whole, filtered(whole, MinRatings(item=least)))
    caplog.clear()
    warn_of_share_changes(changes, *arguments)
    return [message.split(". ")[0].split("shares of ")[1] for message in caplog.messages]


@pytest.mark.parametrize(
    ("ratings_of_items", "least", "said"),
    [
        ([50, 41, 9], 10, None),  # A goes from 50% to 54.9%.
        ([55, 35, 10], 11, "'A' from 55.0% to 61.1%, 'B' from 45.0% to 38.9%"),
        ([96, 3, 1], 2, None),  # B goes from 4% to 3%.
        ([98, 1, 1], 2, "'B' from 2.0% to 0.0%"),
        ([398, 1, 1], 2, None),
    ],
)
def test_only_a_large_change_of_the_groups_shares_is_told(caplog, ratings_of_items, least, said):
    found = share_warnings(caplog, "ABB", ratings_of_items, least)
    assert found == ([f"'groups' among the ratings: {said}"] if said else [])


def test_each_share_that_fairness_names_is_told_once(caplog):
    fairness = [
        {"attribute": "gender"},
        {"attribute": "gender", "measure": "exposure"},
        {"attribute": "gender", "targets": "catalogue"},
        {"attribute": "popularity"},
    ]
    columns = {"gender": ["f", "f|m", "m", ""], "empty": [""] * 4}
    assert share_warnings(caplog, "AABB", [4, 2, 1, 1], 2, fairness, **columns) == [
        "'gender' among the ratings: 'f' from 66.7% to 75.0%, 'm' from 33.3% to 25.0%",
        "'gender' among the items: 'f' from 50.0% to 66.7%, 'm' from 50.0% to 33.3%",
    ]
