"""Items without a group or a category, in each re-ranker but Joint. All data is made up."""

import numpy as np
import pytest

from moregin.core.targets import compute_targets
from support import cases
from support.cases import rows_of
from support.components import measured, reranked, trained
from support.unlabelled import partly_labelled

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ON_GROUPS = [
    ("PF", {}),
    ("MOReGIn", {}),
    ("MOReGIn", {"buckets": "each"}),
    ("PMMF", {}),
    ("FAIR", {}),
    ("xQuAD", {}),
    ("xQuAD", {"classes": "labels"}),
]
METHODS = [*ON_GROUPS, ("CL", {})]


def unlabelled(labels, lists):
    return lists.where(np.diff(labels.offsets)[lists.items] == 0)


@pytest.fixture(scope="module")
def half_labelled():
    dataset = cases.synthetic_split(users=300, items=400, ratings=9000)
    return partly_labelled(dataset, 0.5, 0.5), trained(dataset, "ItemKNN")


@pytest.mark.parametrize(("method", "values"), ON_GROUPS)
@pytest.mark.parametrize("group_targets", ["training", "catalogue", "equal"])
def test_items_without_a_group_neither_leave_nor_enter(
    method, values, group_targets, half_labelled
):
    dataset, candidates = half_labelled
    targets, first = compute_targets(dataset, group_targets, "split"), candidates.head(10)
    lists = reranked(method, dataset, candidates, 10, targets, **values).lists
    assert rows_of(unlabelled(dataset.groups, lists)) == rows_of(unlabelled(dataset.groups, first))
    assert rows_of(lists) != rows_of(first)
    if method in ("PF", "PMMF", "MOReGIn") and not values:
        before, after = (targets.on_groups.summed_disparity(one, 10) for one in (first, lists))
        assert after < before / 4


@pytest.mark.parametrize("method", ["CL", "MOReGIn"])
@pytest.mark.parametrize("counting", ["first", "split"])
def test_lists_are_calibrated_around_items_without_a_category(method, counting, half_labelled):
    dataset, candidates = half_labelled
    targets, first = compute_targets(dataset, category_counting=counting), candidates.head(10)
    lists = reranked(method, dataset, candidates, 10, targets).lists
    before, after = (unlabelled(dataset.categories, one) for one in (first, lists))
    left = before.items[after.find_positions(before.users, before.items) < 0]
    if method == "MOReGIn":
        # Such items must leave where they alone fill the quota of their set of groups.
        sets, categorised = targets.groups.of_item, np.setdiff1d(lists.items, after.items)
        left = left[np.isin(sets[left], sets[categorised])]
    assert len(left) < 0.01 * len(before.items)
    assert len(after.items) < 1.03 * len(before.items)
    original, calibrated = (
        measured(dataset, one, 10, targets).metrics["user_miscalibration"] for one in (first, lists)
    )
    assert calibrated < 0.95 * original


@pytest.mark.parametrize(("method", "values"), ON_GROUPS[:4])
def test_a_group_whose_items_have_no_category_gets_its_share(method, values):
    dataset = cases.dataset("AAAABBA", [*"xxxx", "", "", "x"], [(0, 6, 1)])
    targets = compute_targets(dataset, "equal")
    lists = reranked(method, dataset, cases.lists([range(6)]), 4, targets, **values).lists
    assert set(lists.items) == {0, 1, 4, 5}


@pytest.mark.parametrize("method", ["CL", "MOReGIn"])
def test_a_calibrated_list_gets_a_category_if_any_candidate_has_one(method):
    dataset = cases.dataset("AAAAA", ["", "", "", "x", "x"], [(0, 4, 1), (1, 4, 1)])
    result = reranked(method, dataset, cases.lists([[0, 1, 2, 3], [0, 1, 2]]), 2)
    assert rows_of(result.lists) == [[0, 3], [0, 1]]


@pytest.mark.parametrize(("method", "values"), METHODS)
def test_candidates_without_any_label_keep_their_order(method, values):
    dataset = cases.dataset(["", "", "", "A", "B"], ["", "", "", "x", "y"], [(0, 3, 1), (1, 4, 1)])
    result = reranked(method, dataset, cases.lists([[2, 0, 1], [1]]), 2, **values)
    assert rows_of(result.lists) == [[2, 0], [1]]


@pytest.mark.parametrize(("method", "values"), METHODS)
def test_lists_are_distinct_and_full(method, values):
    for seed in range(24):
        dataset, candidates = cases.random_case(seed, ties=seed % 2)
        dataset, k = partly_labelled(dataset, 0.6, 0.6, seed), 1 + seed % 12
        group_targets = ["training", "catalogue", "equal"][seed % 3]
        targets = compute_targets(dataset, group_targets, ["first", "split"][seed // 12])
        lists = reranked(method, dataset, candidates, k, targets, **values).lists
        for own, available in zip(rows_of(lists), rows_of(candidates), strict=True):
            assert len(set(own)) == len(own) == min(k, len(available)), seed
