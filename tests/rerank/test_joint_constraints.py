"""Each kind of constraint, against an exact solver. All data is made up."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from moregin.core.targets import compute_targets
from support import cases, literal
from support.components import reranked
from support.solver import Share, group_shares, optimum, recount, scaled

K = 3
KINDS = {
    "another attribute": [{"attribute": "style"}],
    "floor": [{"attribute": "style", "at_least": {"r": 0.45}}],
    "cap": [{"attribute": "groups", "at_most": {"A": 0.35}}],
    "floor and cap": [{"attribute": "style", "at_least": {"r": 0.3}, "at_most": {"p": 0.2}}],
    "within": [{"attribute": "groups", "within": "side"}],
    "exposure": [{"attribute": "style", "measure": "exposure", "targets": "equal"}],
    "floor on exposure": [{"attribute": "style", "measure": "exposure", "at_least": {"r": 0.5}}],
    "together": [
        {"attribute": "groups", "within": "side"},
        {"attribute": "groups", "measure": "exposure"},
        {"attribute": "style", "at_least": {"r": 0.3}},
    ],
}


def attributed(seed, n_users=14):
    """Some items have no style and some two. One user is on no side."""
    dataset, candidates = cases.random_case(seed, n_users, 24, ties=seed % 3 == 2, ragged=False)
    styles = np.resize(["p", "q", "p", "r", "", "p|r", "q", "r"], 24).tolist()
    sides = ["", *np.resize(["left", "right"], n_users - 1).tolist()]
    attributes = {"item_attributes": {"style": styles}, "user_attributes": {"side": sides}}
    return replace(dataset, **attributes), candidates


def recorded_shares(entry, dataset):
    """Read an entry as docs/fairness.md does, with no code of ours."""
    cells = dataset.item_columns()[entry["attribute"]]
    labels = [cell.split("|") if cell else [] for cell in cells]
    names = sorted({name for own in labels for name in own})
    rated = Counter(name for item in dataset.train.items for name in labels[item])
    sides = dataset.user_attributes["side"]
    groups = [[user for user, own in enumerate(sides) if own == side] for side in ("left", "right")]
    for users in groups if "within" in entry else [range(len(sides))]:
        for name in names:
            low = high = 1 / len(names) if "targets" in entry else rated[name] / rated.total()
            if entry.keys() & {"at_least", "at_most"}:
                low = entry.get("at_least", {}).get(name, 0)
                high = entry.get("at_most", {}).get(name, 1)
            yield Share(name, labels, users, low, high, "measure" in entry)


@pytest.mark.parametrize("calibrate", [True, False])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_each_kind_is_met_and_near_the_optimum(seed, kind, calibrate):
    (dataset, candidates), tolerance = attributed(seed), 0.03 * (seed or kind == "together")
    targets, weight = compute_targets(dataset, fairness=KINDS[kind]), 1.0 * calibrate
    settings = {"weight": 1.0, "calibrate": calibrate, "tolerance": tolerance}
    result = reranked("Joint", dataset, candidates, K, targets, **settings)
    case, rows = literal.Case(dataset, candidates, "first"), cases.rows_of(result.lists)
    objective, category_gaps = recount(case, rows, weight)
    assert result.facts["objective"] == pytest.approx(objective)

    shares = [share for entry in KINDS[kind] for share in recorded_shares(entry, dataset)]
    gaps = np.abs([share.disparity(rows) for share in shares])
    one_item = [(share.low == share.high) / (K * len(share.users)) for share in shares]
    assert (gaps <= np.maximum(tolerance, one_item) + 1e-9).all()

    category_slack = np.maximum(np.abs(category_gaps), tolerance) + 1e-9 if calibrate else 1
    best = optimum(case, K, weight, shares, np.maximum(gaps, tolerance) + 1e-9, category_slack)
    assert objective - 0.01 <= best <= result.facts["bound"] + 1e-6
    assert best - objective <= 0.04 * abs(best)


@pytest.mark.parametrize("kind", ["another attribute", "floor on exposure"])
@pytest.mark.parametrize("keep", [0.85, 0.95, 1])
@pytest.mark.parametrize("seed", range(3))
def test_keep_holds_for_every_user_and_the_bound_stays_valid(seed, keep, kind):
    dataset, candidates = attributed(seed)
    targets = compute_targets(dataset, fairness=KINDS[kind])
    result = reranked("Joint", dataset, candidates, K, targets, keep=keep, tolerance=0.03)
    case, rows = literal.Case(dataset, candidates, "first"), cases.rows_of(result.lists)
    for own, row in zip(case.candidates, rows, strict=True):
        values = scaled(own)
        assert sum(map(values.get, row)) >= keep * sum(list(values.values())[:K]) - 1e-9
    shares = list(recorded_shares(KINDS[kind][0], dataset))
    objective, category_gaps = recount(case, rows, 4)
    slacks = [
        np.maximum(np.abs(gaps), 0.03) + 1e-9
        for gaps in ([share.disparity(rows) for share in shares], category_gaps)
    ]
    best = optimum(case, K, 4, shares, *slacks, keep)
    assert objective - 0.01 <= best <= result.facts["bound"] + 1e-6
    assert best - objective <= 1 + 2 * 4 / K


def test_without_keep_some_user_loses_more():
    dataset, candidates = attributed(0)
    rows = cases.rows_of(reranked("Joint", dataset, candidates, K).lists)
    values = map(scaled, literal.Case(dataset, candidates, "first").candidates)
    kept = [
        sum(map(own.get, row)) / sum(list(own.values())[:K])
        for own, row in zip(values, rows, strict=True)
    ]
    assert min(kept) < 0.85


def test_exposure_takes_part_in_choosing_the_items():
    # No order of anybody's first two gives B any exposure.
    dataset = cases.dataset("AAABAB", "xxxxxx", [(user, 4 + user % 2, 1) for user in range(10)])
    targets = compute_targets(dataset, fairness=[{"attribute": "groups", "measure": "exposure"}])
    lists = reranked("Joint", dataset, cases.lists([range(4)] * 10), 2, targets).lists
    case = literal.Case(dataset, lists, "first")
    assert abs(group_shares(case, True)[1].disparity(cases.rows_of(lists))) <= 0.5 / 20


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (2, 1, 0), (1, 2, 0)])
def test_earlier_entries_come_first_and_the_rest_are_named(order, caplog):
    # Each floor can be met, but any two of them cannot.
    dataset = cases.dataset("AAAABBBBCCCCA", "x" * 13, [(user, 12, 1) for user in range(10)])
    fairness = [{"attribute": "groups", "at_least": {"ABC"[at]: 0.7}} for at in order]
    targets = compute_targets(dataset, fairness=fairness)
    result = reranked("Joint", dataset, cases.lists([range(12)] * 10), 4, targets)
    counts = np.bincount(result.lists.items // 4, minlength=3)
    assert counts[list(order)].tolist() == [28, 12, 0]
    second, third = (f"group {'ABC'[at]!r}" for at in order[1:])
    assert result.facts["misses"] == pytest.approx({second: -0.4, third: -0.7})
    assert f"{second} falls short by 0.4" in caplog.text


def test_two_entries_on_one_share_are_both_reported():
    dataset = cases.dataset("ABBA", "xxxx", [(0, 3, 1)])
    fairness = [{"attribute": "groups", "at_least": {"A": floor}} for floor in (0.9, 0.55)]
    targets = compute_targets(dataset, fairness=fairness)
    facts = reranked("Joint", dataset, cases.lists([range(3)]), 2, targets).facts
    assert facts["misses"] == pytest.approx({"group 'A'": -0.4, "group 'A' (2)": -0.05})


@pytest.mark.parametrize("exact", ["training", "equal"])
def test_an_impossible_share_is_not_evaded_through_items_without_a_value(exact):
    # Nobody has the one item of the style r among their candidates.
    train = [(user, item, 1) for user in range(40) for item in (12, 13, 14)]
    styles = [*["p", "q", ""] * 4, "p", "q", "r"]
    dataset = replace(cases.dataset("A" * 15, "x" * 15, train), item_attributes={"style": styles})
    targets = compute_targets(dataset, fairness=[{"attribute": "style", "targets": exact}])
    result = reranked("Joint", dataset, cases.lists([range(12)] * 40), 3, targets)
    assert np.mean(result.lists.items % 3 != 2) >= 0.8 * 2 / 3
    assert result.facts["misses"]["style 'r'"] == pytest.approx(-1 / 3)


def test_with_no_constraint_and_no_calibration_it_is_the_original_list():
    dataset, candidates = cases.random_case(1)
    targets = compute_targets(dataset, fairness=[])
    result = reranked("Joint", dataset, candidates, 4, targets, calibrate=False)
    assert cases.rows_of(result.lists) == cases.rows_of(candidates.head(4))
