"""Joint where an item counts for each of its categories. All data is made up."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from moregin.core.targets import compute_targets
from moregin.rerank.joint import branching
from support import cases, components, literal
from support.components import measured, reranked
from support.solver import group_shares, optimum, recount, scaled


def split_case(seed, n_users, n_items=24, **options):
    """Items have one to four of six categories."""
    dataset, candidates = cases.random_case(seed, n_users, n_items, **options)
    random = np.random.default_rng(seed)
    held = [random.permutation(list("uvwxyz"))[: random.integers(1, 5)] for _ in range(n_items)]
    return replace(dataset, categories=cases.labels(held)), candidates


def joint(dataset, candidates, k, fairness=None, **settings):
    targets = compute_targets(dataset, category_counting="split", fairness=fairness)
    result = reranked("Joint", dataset, candidates, k, targets, **settings)
    return result.facts, cases.rows_of(result.lists)


@pytest.mark.parametrize(
    ("seed", "n_users", "k", "weight", "tolerance"),
    [(1, 2, 5, 8, 0), (0, 4, 3, 4, 0), (1, 4, 3, 4, 0), (1, 6, 4, 1, 0), (0, 20, 3, 1, 0.02)],
)
def test_it_is_within_one_percent_of_the_optimum(seed, n_users, k, weight, tolerance):
    dataset, candidates = split_case(seed, n_users, ties=seed, ragged=False)
    facts, rows = joint(dataset, candidates, k, weight=weight, tolerance=tolerance)
    case = literal.Case(dataset, candidates, "split")
    (objective, category_gaps), shares = recount(case, rows, weight), group_shares(case)
    assert facts["objective"] == pytest.approx(objective)
    half_an_item = max(tolerance, 0.5 / (k * n_users)) + 1e-9
    assert np.abs(category_gaps).max() <= half_an_item

    n_labels = sum(len(case.groups[item]) for item in candidates.head(k).items)
    best = optimum(case, k, weight, shares, max(tolerance, 0.5 / n_labels) + 1e-9, half_an_item)
    assert objective - 1e-5 <= best <= facts["bound"] + 1e-5
    assert best - objective <= 0.01 * abs(best)


def best_of_all_lists(case, k, weight, keep=0):
    """Sum each user's best objective, without any targets."""
    total = 0
    for user in (user for user in case.users if case.candidates[user]):
        values, wanted = scaled(case.candidates[user]), case.P[user]
        floor, worths = keep * sum(list(values.values())[:k]) - 1e-9, []
        for items in combinations(values, min(k, len(values))):
            if (score := sum(map(values.get, items))) >= floor:
                found = case.category_shares(items)
                worths.append(score - weight * sum(abs(found[g] - wanted[g]) for g in range(6)))
        total += max(worths)
    return total


@pytest.mark.parametrize("seed", range(6))
def test_the_bound_is_exact_without_targets_and_valid_with_little_work(seed, monkeypatch):
    (dataset, candidates), k, weight = split_case(seed, 5, 15), 1 + seed, [2, 16][seed % 2]
    case = literal.Case(dataset, candidates, "split")
    best = best_of_all_lists(case, k, weight)
    facts, _ = joint(dataset, candidates, k, weight=weight, tolerance=1)
    assert [facts["objective"], facts["bound"]] == pytest.approx([best, best])

    kept, _ = joint(dataset, candidates, k, weight=weight, tolerance=1, keep=0.9)
    best_kept = best_of_all_lists(case, k, weight, 0.9)
    assert kept["objective"] - 1e-9 <= best_kept <= kept["bound"] + 1e-9

    monkeypatch.setattr(branching, "WORK", 5)
    assert joint(dataset, candidates, k, weight=weight, tolerance=1)[0]["bound"] >= best - 1e-9


@pytest.mark.parametrize("by_exposure", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_the_bound_holds_with_short_lists_and_exposure(seed, by_exposure):
    dataset, candidates = split_case(seed, 6, 14)
    fairness = [{"attribute": "groups", "measure": "exposure"}] if by_exposure else None
    facts, rows = joint(dataset, candidates, 3, fairness, tolerance=0.05)
    case = literal.Case(dataset, candidates, "split")
    (objective, category_gaps), shares = recount(case, rows, 4), group_shares(case, by_exposure)
    group_gaps = [share.disparity(rows) for share in shares]
    slacks = [np.maximum(np.abs(gaps), 0.05) + 1e-9 for gaps in (group_gaps, category_gaps)]
    assert facts["objective"] == pytest.approx(objective)
    assert objective - 0.01 <= optimum(case, 3, 4, shares, *slacks) <= facts["bound"] + 1e-6


def test_many_users_meet_each_target_within_an_item_and_end_near_the_bound():
    dataset = cases.synthetic_split(users=1300, items=200, ratings=26_000)
    candidates = components.trained(dataset, "ItemKNN", 100)
    targets = compute_targets(dataset, category_counting="split")
    result = reranked("Joint", dataset, candidates, 10, targets)
    found = measured(dataset, result.lists, 10, targets).metrics
    assert found["delta_genre"] <= len(dataset.categories.names) * 0.5 / 13_000
    assert result.facts["gap"] < 0.01 and not result.facts["misses"]
