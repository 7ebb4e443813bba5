"""Joint among items without a group or a category. All data is made up."""

import numpy as np
import pytest

from moregin.core.targets import compute_targets
from support import cases, literal
from support.components import measured, reranked, trained
from support.solver import group_shares, optimum, recount
from support.unlabelled import partly_labelled

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def half_labelled():
    dataset = cases.synthetic_split(users=200, items=400, ratings=6000)
    return partly_labelled(dataset, 0.5, 0.5), trained(dataset, "ItemKNN")


def unlabelled_share(labels, lists):
    return np.mean(np.diff(labels.offsets)[lists.items] == 0)


@pytest.mark.parametrize(
    ("group_targets", "counting", "weight"),
    [("training", "split", 4), ("training", "first", 100), ("equal", "first", 4)],
)
def test_they_neither_hide_a_miss_nor_leave(group_targets, counting, weight, half_labelled):
    dataset, candidates = half_labelled
    targets = compute_targets(dataset, group_targets, counting)
    result = reranked("Joint", dataset, candidates, 10, targets, weight=weight)
    for labels in (dataset.groups, dataset.categories):
        before = unlabelled_share(labels, candidates.head(10))
        assert 0.8 * before <= unlabelled_share(labels, result.lists) <= before + 1e-9
    found = measured(dataset, result.lists, 10, targets).metrics
    assert found["delta_total"] < 0.005 and found["delta_genre"] < 0.005
    assert not result.facts["misses"]


@pytest.mark.parametrize(
    ("seed", "counting"), [(0, "first"), (1, "first"), (1, "split"), (2, "split")]
)
def test_objective_and_bound_count_shares_over_the_labelled_items(seed, counting):
    dataset, candidates = cases.random_case(seed, 10, 24)
    dataset = partly_labelled(dataset, 0, 0.3, seed)
    targets = compute_targets(dataset, category_counting=counting)
    result = reranked("Joint", dataset, candidates, 4, targets, tolerance=0.05)
    case, rows = literal.Case(dataset, candidates, counting), cases.rows_of(result.lists)
    (objective, category_gaps), shares = recount(case, rows, 4), group_shares(case)
    assert result.facts["objective"] == pytest.approx(objective)
    counted = [sum(bool(case.categories[item]) for item in row) for row in rows]
    group_gaps = [share.disparity(rows) for share in shares]
    slacks = [np.maximum(np.abs(gaps), 0.05) + 1e-9 for gaps in (group_gaps, category_gaps)]
    best = optimum(case, 4, 4, shares, *slacks, counted=counted)
    assert objective - 1e-5 <= best <= result.facts["bound"] + 1e-5
    assert best - objective <= 0.02 * abs(best)


def test_a_group_whose_items_have_no_category_gets_its_share():
    dataset = cases.dataset("AAAABBA", [*"xxxx", "", "", "x"], [(0, 6, 1)])
    result = reranked(
        "Joint", dataset, cases.lists([range(6)]), 4, compute_targets(dataset, "equal")
    )
    assert cases.rows_of(result.lists) == [[0, 1, 4, 5]] and not result.facts["misses"]


def test_a_list_gets_a_category_if_it_can_and_else_counts_as_the_worst():
    dataset = cases.dataset("AAAAA", ["", "", "", "x", "x"], [(0, 4, 1), (1, 4, 1)])
    result = reranked("Joint", dataset, cases.lists([[0, 1, 2, 3], [0, 1, 2]]), 2)
    assert cases.rows_of(result.lists) == [[0, 3], [0, 1]]
    # The scaled scores are 1 + 0 and 1 + 0.5, and the second list's miscalibration is 2.
    assert [result.facts["objective"], result.facts["bound"]] == pytest.approx([2.5 - 4 * 2] * 2)
    assert result.facts["misses"] == pytest.approx({"category 'x'": -0.5})


def test_lists_are_distinct_and_full_and_keep_their_score():
    for seed in range(16):
        dataset, candidates = cases.random_case(seed, 6, ties=seed % 2)
        dataset, k = partly_labelled(dataset, 0.6, 0.6, seed), 1 + seed % 8
        fairness = [{"attribute": "groups", "measure": "exposure"}] if seed % 5 == 0 else None
        targets = compute_targets(dataset, "equal", ["first", "split"][seed // 8], fairness)
        keep = [0, 0.9, 1][seed % 3]
        result = reranked("Joint", dataset, candidates, k, targets, keep=keep)
        case, rows = literal.Case(dataset, candidates, "split"), cases.rows_of(result.lists)
        for row, own in zip(rows, case.candidates, strict=True):
            assert len(set(row)) == len(row) == min(k, len(own)), seed
            values = {item: score - own[-1][1] for item, score in own}
            assert sum(map(values.get, row)) >= keep * sum(list(values.values())[:k]) - 1e-9, seed
        assert result.facts["bound"] >= result.facts["objective"] - 1e-9, seed
