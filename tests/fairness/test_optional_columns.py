"""The items need groups and categories only where something uses them."""

import pytest

from moregin import api
from support.tables import ITEMS, TRAIN, measured, ranked, ratings, table

CANDIDATES = table("user item score", *((u, i, -n) for u in "uv" for n, i in enumerate("cezdf")))
TAGGED = ITEMS.assign(tag=list("ppqqppq"))
ON_TAG, ALONE = [{"attribute": "tag", "targets": "equal"}], {"calibrate": False}


def lists(items, method, **options):
    return api.rerank(TRAIN, items, CANDIDATES, method, 2, **options)


@pytest.mark.parametrize(
    ("absent", "method", "options"),
    [
        (["categories"], "PF", {}),
        (["categories"], "Joint", {"settings": ALONE}),
        (["groups"], "CL", {}),
        (["groups"], "Joint", {"fairness": ON_TAG}),
        (["groups", "categories"], "Joint", {"fairness": ON_TAG, "settings": ALONE}),
        (["groups", "categories"], "OR", {}),
    ],
)
def test_a_column_that_is_not_needed_changes_nothing(absent, method, options, caplog):
    expected = lists(TAGGED, method, **options)
    assert lists(TAGGED.drop(columns=absent), method, **options).equals(expected)
    assert lists(TAGGED.assign(**dict.fromkeys(absent, "same")), method, **options).equals(expected)
    assert "Only one" not in caplog.text


@pytest.mark.parametrize(
    ("role", "method", "options", "needed_by"),
    [
        ("categories", "CL", {}, "the re-ranker CL"),
        ("categories", "Joint", {}, "the re-ranker Joint"),
        ("groups", "Joint", {"settings": ALONE}, "the re-ranker Joint"),
        ("groups", "Joint", {"fairness": ON_TAG, "settings": {"exposure": True}}, "Joint"),
        ("groups", "OR", {"fairness": [{"attribute": "groups"}]}, "`fairness`"),
        ("groups", "OR", {"group_targets": "equal"}, "`group_targets`"),
    ],
)
def test_a_needed_column_that_is_misspelt_is_refused(role, method, options, needed_by):
    cause = f"no column '{role}' among .*'typo'.* mend the header.* needed by.* {needed_by}"
    with pytest.raises(api.InputError, match=cause):
        lists(TAGGED.rename(columns={role: "typo"}), method, **options)


def test_a_standard_metric_without_its_column_is_left_out_unless_it_is_asked_for(caplog):
    given = ratings(c=5), ranked("dc"), 2
    full, items = measured(*given), ITEMS.drop(columns="categories")
    del full["delta_genre"], full["user_miscalibration"]
    assert measured(*given, items=items) == full
    assert "'delta_genre', 'user_miscalibration' are left out" in caplog.text
    with pytest.raises(api.InputError, match="needed by the metric delta_genre"):
        measured(*given, items=items, metrics=["delta_genre"])


def test_a_title_is_not_taken_for_the_header_of_items_without_labels(write):
    items = write("items.csv", "Item\n\n" + TAGGED[["item", "tag"]].to_csv(index=False))
    assert "delta_total[tag]" in measured(
        ratings(c=5), ranked("c"), 1, items=items, fairness=ON_TAG
    )
