import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

from moregin.metrics.calibration import category_disparities
from moregin.metrics.disparity import group_disparities
from moregin.targets import targets_of
from support import cases, components, literal
from support.components import reranked


def scaled(own):
    low, high = own[-1][1], own[0][1]
    return {item: (score - low) / ((high - low) or 1) for item, score in own}


def recount(case, rows, weight):
    """Return the objective, and the disparities of the groups and of the categories."""
    categories = sorted({category for own in case.categories for category in own})
    listed = [user for user in case.users if rows[user]]
    gaps = np.array(
        [
            [float(case.category_shares(rows[u])[g] - case.P[u][g]) for g in categories]
            for u in listed
        ]
    )
    score = sum(scaled(case.candidates[user])[item] for user in listed for item in rows[user])
    shares = case.group_shares((item, 1) for own in rows for item in own)
    return score - weight * np.abs(gaps).sum(), np.subtract(shares, case.R), gaps.mean(axis=0)


def optimum(case, k, weight, group_slack, category_slack):
    """Solve Joint's problem exactly as an integer program; return None if it is infeasible.

    There is a 0/1 variable for each candidate, and a distance for each user and category.
    """
    listed = [user for user in case.users if case.candidates[user]]
    pairs = [
        (user, item, value)
        for user in listed
        for item, value in scaled(case.candidates[user]).items()
    ]
    categories = sorted({category for own in case.categories for category in own})
    cells = [(user, category) for user in listed for category in categories]
    length = {user: min(k, len(case.candidates[user])) for user in listed}
    shares = np.array(
        [
            [(u == user and case.categories[i] == [g]) / length[u] for u, i, _ in pairs]
            for user, g in cells
        ]
    )
    wanted = np.array([float(case.P[user][g]) for user, g in cells])
    of_user = np.array([[u == user for u, _, _ in pairs] for user in listed])
    in_group = np.array(
        [[group in case.groups[i] for _, i, _ in pairs] for group in range(case.n_groups)]
    )
    mean = np.array([[g == category for _, g in cells] for category in categories]) / len(listed)

    def on_picks(matrix, low, high):
        return LinearConstraint(np.hstack([matrix, np.zeros((len(matrix), len(cells)))]), low, high)

    constraints = [
        on_picks(of_user, list(length.values()), list(length.values())),
        on_picks(in_group - np.outer(case.R + group_slack, in_group.sum(axis=0)), -np.inf, 0),
        on_picks(in_group - np.outer(case.R - group_slack, in_group.sum(axis=0)), 0, np.inf),
        on_picks(mean @ shares, mean @ wanted - category_slack, mean @ wanted + category_slack),
        LinearConstraint(np.hstack([shares, -np.eye(len(cells))]), -np.inf, wanted),
        LinearConstraint(np.hstack([shares, np.eye(len(cells))]), wanted, np.inf),
    ]
    costs = [-value for *_, value in pairs] + [weight] * len(cells)
    whole = [1] * len(pairs) + [0] * len(cells)
    solved = milp(
        costs,
        constraints=constraints,
        integrality=whole,
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 1e-7},
    )
    return -solved.fun if solved.success else None


@pytest.mark.parametrize("tolerance", [0, 0.03])
@pytest.mark.parametrize("seed", range(12))
def test_objective_and_bound_enclose_the_exact_optimum(seed, tolerance):
    dataset, candidates = cases.random_case(seed, 20, ties=seed % 3 == 0, ragged=seed % 2)
    case, k, weight = literal.Case(dataset, candidates, "first"), 5, [4.0, 1.0][seed % 4 == 3]
    result = reranked("Joint", dataset, candidates, k, weight=weight, tolerance=tolerance)
    rows = cases.rows_of(result.lists)
    objective, group_gaps, category_gaps = recount(case, rows, weight)
    assert result.facts["objective"] == pytest.approx(objective)

    # The bound is over all lists that are within the tolerance, or at least as near as ours.
    slacks = [np.maximum(np.abs(gaps), tolerance) + 1e-9 for gaps in (group_gaps, category_gaps)]
    best = optimum(case, k, weight, *slacks)
    assert objective - 1e-5 <= best <= result.facts["bound"] + 1e-5
    # Ragged cases have a handful of users with any choice, so one swap is a large part of them.
    assert best - objective <= (1 + 2 * weight / k if seed % 2 else 0.02 * abs(best))
    if tolerance and optimum(case, k, weight, np.full(case.n_groups, tolerance), tolerance):
        assert max(np.abs(group_gaps).max(), np.abs(category_gaps).max()) <= tolerance + 1e-9


def test_without_targets_or_weight_it_is_the_original_list():
    dataset, candidates = cases.random_case(1)
    result = reranked("Joint", dataset, candidates, 4, weight=0, tolerance=1)
    assert cases.rows_of(result.lists) == cases.rows_of(candidates.head(4))
    assert result.facts["gap"] == pytest.approx(0, abs=1e-12)


def test_a_group_out_of_reach_gets_all_it_can_and_is_named(caplog):
    # Half of the ratings are B's, but each user has one B among the candidates, and k is 4.
    dataset = cases.dataset(
        "AAAAABAB", "xxxxxxxx", [(user, item, 1) for user in range(5) for item in (6, 7)]
    )
    result = reranked("Joint", dataset, cases.lists([range(6)] * 5), 4)
    assert cases.rows_of(result.lists) == [[0, 1, 2, 5]] * 5
    assert result.facts["misses"]["group 'B'"] == pytest.approx(-0.25)
    assert "group 'B' falls short by 0.25" in caplog.text
    assert result.facts["bound"] >= result.facts["objective"] - 1e-9


@pytest.fixture(scope="module")
def trained():
    dataset = cases.synthetic_split()
    return dataset, components.trained(dataset, "ItemKNN", 300)


def measured(trained, targets, method="Joint", **values):
    dataset, candidates = trained
    result = reranked(method, dataset, candidates, 10, targets, **values)
    return components.measured(dataset, result.lists, 10, targets), result.facts


def test_it_beats_moregin_on_synthetic_data(trained):
    targets = targets_of(trained[0])
    (ours, facts), (theirs, _) = measured(trained, targets), measured(trained, targets, "MOReGIn")
    assert facts["gap"] < 0.005 and not facts["misses"]
    assert ours.metrics["ndcg"] > theirs.metrics["ndcg"]
    for gap in ("delta_total", "delta_genre", "user_miscalibration"):
        assert ours.metrics[gap] <= theirs.metrics[gap]


def test_more_weight_calibrates_better(trained):
    targets = targets_of(trained[0])
    found = [
        measured(trained, targets, weight=w)[0].metrics["user_miscalibration"]
        for w in (0.0, 2.0, 16.0)
    ]
    assert found[0] > found[1] > found[2]


def test_a_tolerance_is_used_and_kept(trained):
    targets = targets_of(trained[0])
    strict, loose = (reranked("Joint", *trained, 10, tolerance=value) for value in (0, 0.01))
    assert 0.009 < np.abs(group_disparities(loose.lists, targets)).max() <= 0.01
    assert np.abs(category_disparities(loose.lists, targets)).max() <= 0.01
    assert loose.facts["objective"] > strict.facts["objective"]


def test_exposure_is_balanced_on_request(trained):
    targets = targets_of(trained[0])
    plain, balanced = (measured(trained, targets, exposure=on)[0].metrics for on in (False, True))
    assert balanced["delta_exposure"] < 0.001 < plain["delta_exposure"]
    assert balanced["delta_total"] == plain["delta_total"]


def test_stated_shares_are_met(trained):
    shares = {"NA": 0.4, "EU": 0.3, "AS": 0.15, "OC": 0.1, "AF": 0.05, "SA": 0}
    targets = targets_of(trained[0], shares)
    assert measured(trained, targets)[0].metrics["delta_total"] < 0.001
    assert measured(trained, targets, "MOReGIn")[0].metrics["delta_total"] < 0.01


def test_split_counting_is_a_heuristic_and_says_so(trained, caplog):
    found, facts = measured(trained, targets_of(trained[0], category_counting="split"))
    assert found.metrics["delta_total"] < 0.001 and found.metrics["delta_genre"] < 0.003
    assert facts["bound"] is None and "heuristic" in caplog.text
