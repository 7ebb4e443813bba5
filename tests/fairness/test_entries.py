"""The entries of `fairness`, and the bands, on cases worked by hand."""

import pytest
import yaml

from moregin import api
from moregin.core.attributes import item_labels, user_groups
from moregin.core.errors import InputError
from moregin.core.fairness import parse_entries
from support import cases
from support.tables import ITEMS, measured, ranked, ratings


def popularity(counts):
    train = [(user, item, 1) for item, count in enumerate(counts) for user in range(count)]
    labels = item_labels(cases.dataset("A" * len(counts), "x" * len(counts), train), "popularity")
    return "".join(labels.names[code][0] for code in labels.codes)


def activity(counts):
    train = [(user, item, 1) for user, count in enumerate(counts) for item in range(count)]
    names, groups = user_groups(cases.dataset("A" * 9, "x" * 9, train), "activity")
    return "".join(names[group][0] for group in groups)


@pytest.mark.parametrize(
    ("counts", "bands"),
    [
        ([4, 3, 3, 2, 2, 2, 1, 1, 1, 1, 0], "hmmmmmttttt"),  # Exactly 4, 12 and 4 of 20 ratings.
        ([1, 9], "th"),
        ([2, 2, 2, 2, 2, 0], "hhhhht"),
    ],
)
def test_popularity_cuts_the_ratings_at_a_fifth_and_four_fifths(counts, bands):
    assert popularity(counts) == bands


@pytest.mark.parametrize(
    ("counts", "bands"),
    [([1, 6, 2, 5, 3, 4], "lhlhmm"), ([0, 0, 0, 3, 2, 1], "lllhml"), ([5, 5, 5, 1], "hhhl")],
)
def test_activity_cuts_the_users_with_ratings_into_thirds(counts, bands):
    assert activity(counts) == bands


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{attribute: a}", "fairness: it should be a list"),
        ("[country]", "fairness.0: 'country' should be a mapping"),
        ("[{attribute: a, atleast: {x: 1}}]", "0.atleast: unknown key .* 'at_least'"),
        ("[{within: age}]", "needs an `attribute`"),
        ("[{attribute: [a, b]}]", "not the name of one column"),
        ("[{attribute: a, measure: clicks}]", "0.measure: 'clicks' is not one of"),
        ("[{attribute: a, at_least: {x: 0.6, y: 0.5}}]", "floors sum to 1.1"),
        ("[{attribute: a, at_least: {x: 0.6}, at_most: {x: 0.5}}]", "'x' is above its cap"),
        ("[{attribute: a, at_most: {x: 40}}]", "40 is not a share"),
        ("[{attribute: a, at_most: {x: .nan}}]", "nan is not a share"),
        ("[{attribute: a, at_most: {x: yes}}]", "not all numbers"),
        ("[{attribute: a, targets: equal, at_most: {x: 1}}]", "not both"),
        ("[{attribute: a, targets: {x: 0.5}}]", "sum to 0.5"),
        ("[{attribute: a}, {attribute: a, measure: visibility}]", "1: the same entry"),
    ],
)
def test_a_faulty_entry_is_refused_without_the_data(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_entries(yaml.safe_load(text))


def total(text, tags, listed="cdef"):
    items, fairness = ITEMS.assign(tag=tags), [yaml.safe_load(text)]
    return measured(ratings(c=5), ranked(listed), 4, items=items, fairness=fairness)


@pytest.mark.parametrize("label", ["1", "18", "NO", "yes", "NA", "True", "1.5"])
def test_a_label_that_yaml_does_not_read_as_text_is_found(label):
    found = total(f"{{attribute: tag, at_least: {{{label}: 0.75}}}}", [label, "x"] * 3 + ["x"])
    assert found["delta_total[tag]"] == 0.25


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{attribute: tga}", "0.attribute: .* did you mean 'tag'"),
        ("{attribute: tag, within: age}", "0.within: .* a `users` table"),
        ("{attribute: tag, at_least: {007: 0.1}}", "no item is in '7'.* in quotes"),
        ("{attribute: tag, at_least: {NO: 0.1}}", "no item is in 'False'.* in quotes"),
        ("{attribute: tag, targets: {'007': 1}}", "give a share, 0 if need be, for 'NO', 'off'"),
        ("{attribute: groups, at_most: {N: 0.4, S: 0.4}}", "every label has a cap"),
    ],
)
def test_an_entry_that_does_not_fit_the_data_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        total(text, ["007", "NO", "off"] * 2 + ["007"])


def test_an_item_without_a_value_counts_for_no_label(caplog):
    found = total("{attribute: tag, targets: equal}", ["x", "y", "x|y", None, "N/A", "x", "y"])
    assert found["delta_total[tag]"] == pytest.approx(1 / 3)  # x has 2 of 3, and y has 1.
    assert "2 of 7 items have no value in 'tag'" in caplog.text


def test_a_value_that_varies_between_rows_is_refused_only_if_an_entry_names_it():
    items = ITEMS.iloc[[*range(7), 0]].assign(tag=list("xxxxxxxy"))
    assert measured(ratings(c=5), ranked("c"), 1, items=items)["ndcg"] == 1
    with pytest.raises(api.InputError, match="row 8, column 'tag': item 'a' has 'y' .* on row 1"):
        measured(ratings(c=5), ranked("c"), 1, items=items, fairness=[{"attribute": "tag"}])
