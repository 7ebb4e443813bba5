"""`min_ratings` and `max_items`, against a literal version that drops one user or item at a time."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from moregin.datasets.filters import MinRatings, filtered
from moregin.errors import InputError
from support import cases


def rows_of(dataset, part):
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
    rows, least = rows_of(whole, whole.train), MinRatings(3, 3)
    counts = Counter(item for _, item, _ in rows)
    most_rated = sorted(whole.item_ids, key=lambda item: -counts[item])[:max_items]
    expected = literal_core([row for row in rows if row[1] in most_rated], least)

    kept = filtered(whole, least, max_items)
    assert rows_of(kept, kept.train) == expected
    assert {*kept.user_ids, *kept.item_ids} == {name for row in expected for name in row[:2]}
    assert kept.user_attributes == {"id": kept.user_ids}
    before, after = (set(zip(*one.item_columns().values(), strict=True)) for one in (whole, kept))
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
    whole = cases.dataset("AAA", "xxx", [(0, 0, 1), (0, 1, 1), (1, 0, 2)], [(0, 0, 3), (1, 1, 4)])
    kept = filtered(replace(whole, validation=cases.interactions([(1, 2, 5)])), MinRatings(3))
    assert [rows_of(kept, part) for part in (kept.train, kept.validation, kept.test)] == [
        [("u1", "i0", 2)],
        [("u1", "i2", 5)],
        [("u1", "i1", 4)],
    ]
    with pytest.raises(InputError, match="no rating of `test` is left by max_items: 1"):
        filtered(replace(whole, test=whole.test.take(np.array([1]))), MinRatings(), 1)
