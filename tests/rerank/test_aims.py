"""Re-rankers reach what can be reached, and say what they miss. All data is made up."""

import tracemalloc
from itertools import combinations

import numpy as np
import pytest

from moregin.core import Dataset, Interactions, Labels, Lists
from moregin.targets import targets_of
from support import cases, literal
from support.components import RERANKERS, measured, reranked


@pytest.mark.parametrize("method", ["PF", "Joint"])
def test_items_with_several_groups_do_not_stop_the_swaps(method):
    dataset = cases.dataset(
        ["A", "A", "A", "AC", "AB", "AC", "A"], "x" * 7, [(0, 6, 1)], [(0, 0, 1)]
    )
    targets = targets_of(dataset, "equal")
    result = reranked(method, dataset, cases.lists([range(6)]), 3, targets)
    assert sorted(result.lists.items) == [3, 4, 5]
    assert measured(dataset, result.lists, 3, targets).metrics["delta_total"] == pytest.approx(
        1 / 3
    )


def test_pf_comes_near_the_best_of_all_lists():
    excess = []
    for seed in range(40):
        dataset, candidates = cases.random_case(seed, 1, 16)
        targets, case = targets_of(dataset, "equal"), literal.Case(dataset, candidates, "first")

        def disparity(items, case=case):
            shares = np.array(case.group_shares((item, 1) for item in items))
            return np.abs(shares - 1 / len(shares)).sum()

        found = reranked("PF", dataset, candidates, 3, targets).lists.items
        excess.append(disparity(found) - min(map(disparity, combinations(candidates.items, 3))))
    assert np.mean(np.array(excess) < 1e-9) >= 0.8 and max(excess) < 0.2


@pytest.mark.parametrize("method", ["PF", "MOReGIn", "Joint"])
def test_a_missed_share_is_in_the_log_and_the_facts(method, caplog):
    # Half of the ratings are B's, but each user has one B among the candidates, and k is 4.
    train = [(user, item, 1) for user in range(5) for item in (6, 7)]
    result = reranked(
        method, cases.dataset("AAAAABAB", "x" * 8, train), cases.lists([range(6)] * 5), 4
    )
    assert result.facts["misses"]["group 'B'"] == pytest.approx(-0.25)
    assert result.facts["shortfall"] >= 0.5
    assert f"{method} ends short of its aim for groups, by 0.5 in all" in caplog.text


@pytest.mark.parametrize("method", ["CL", "MOReGIn"])
def test_missed_calibration_is_in_the_log_and_the_facts(method, caplog):
    dataset = cases.dataset("AAAAA", "XYXXX", [(0, 0, 1), (0, 1, 1)])
    result = reranked(method, dataset, cases.lists([[2, 3, 4]]), 2)
    assert result.facts["calibration_shortfall"] == pytest.approx(1)
    assert f"{method}: the users' miscalibration is 1 more" in caplog.text


@pytest.mark.parametrize("method", RERANKERS)
def test_a_method_says_which_entries_it_cannot_aim_at(method, caplog):
    dataset, candidates = cases.random_case(0, ragged=False)
    targets = targets_of(dataset, fairness=[{"attribute": "groups"}, {"attribute": "popularity"}])
    ignored = {"Joint": None} | dict.fromkeys(["PF", "MOReGIn", "PMMF", "FAIR"], ["popularity"])
    facts = reranked(method, dataset, candidates, 3, targets).facts
    assert facts.get("ignored") == ignored.get(method, ["groups", "popularity"])
    assert ("cannot aim at the `fairness` entry for popularity" in caplog.text) == (
        method != "Joint"
    )


@pytest.mark.parametrize("method", RERANKERS)
def test_memory_follows_the_input_and_not_users_times_categories(method):
    def case(n_users, n_items=500):
        items = (np.arange(n_users)[:, None] + np.arange(4)).astype(np.int32) % n_items
        offsets, codes = np.arange(n_items + 1), np.arange(n_items, dtype=np.int32)
        names = [str(code) for code in range(max(n_users, n_items))]
        train = Interactions(np.arange(n_users, dtype=np.int32), items[:, 0], np.ones(n_users))
        labels = Labels(["A", "B"], offsets, codes % 2), Labels(names[:n_items], offsets, codes)
        dataset = Dataset(names[:n_users], names[:n_items], *labels, train, train)
        scores = np.tile([3.0, 2.0, 1.0], n_users)
        return dataset, Lists(3 * np.arange(n_users + 1), items[:, 1:].ravel(), scores)

    reranked(method, *case(500), 2)  # Compiling takes memory too.
    dataset, candidates = case(10_000)
    tracemalloc.start()
    try:
        measured(dataset, reranked(method, dataset, candidates, 2).lists, 2)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 10_000 * 500 * 8 / 3
