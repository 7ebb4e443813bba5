"""Re-rankers reach what can be reached, and say what they miss. All data is made up."""

import tracemalloc
from dataclasses import replace
from itertools import combinations
from string import ascii_uppercase

import numpy as np
import pytest

from moregin.core.constraints import rank_weights
from moregin.core.targets import compute_targets
from moregin.core.types import Dataset, Interactions, Labels, Lists
from support import cases, literal
from support.components import RERANKERS, measured, reranked, trained


@pytest.mark.parametrize("method", ["PF", "Joint"])
def test_items_with_several_groups_do_not_stop_the_swaps(method):
    dataset = cases.dataset(
        ["A", "A", "A", "AC", "AB", "AC", "A"], "x" * 7, [(0, 6, 1)], [(0, 0, 1)]
    )
    targets = compute_targets(dataset, "equal")
    result = reranked(method, dataset, cases.lists([range(6)]), 3, targets)
    assert sorted(result.lists.items) == [3, 4, 5]
    assert measured(dataset, result.lists, 3, targets).metrics["delta_total"] == pytest.approx(
        1 / 3
    )


def test_pf_comes_near_the_best_of_all_lists():
    excess = []
    for seed in range(40):
        dataset, candidates = cases.random_case(seed, 1, 16)
        targets, case = (
            compute_targets(dataset, "equal"),
            literal.Case(dataset, candidates, "first"),
        )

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
    targets = compute_targets(
        dataset, fairness=[{"attribute": "groups"}, {"attribute": "popularity"}]
    )
    ignored = {"Joint": None} | dict.fromkeys(["PF", "MOReGIn", "PMMF", "FAIR"], ["popularity"])
    facts = reranked(method, dataset, candidates, 3, targets).facts
    assert facts.get("ignored") == ignored.get(method, ["groups", "popularity"])
    assert "cannot aim" not in caplog.text, "the report has it as a fact in its table"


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


@pytest.fixture(scope="module")
def modelled():
    dataset = cases.synthetic_split(users=120, items=400, ratings=4000)
    return dataset, trained(dataset, "ItemKNN")


@pytest.mark.parametrize(
    ("n_labels", "n_groups", "measure"),
    [(100, 40, "visibility"), (100, 40, "exposure"), (7, 120, "visibility")],
)
def test_small_groups_of_users_round_their_shares_without_bias(
    n_labels, n_groups, measure, modelled, caplog
):
    dataset, candidates = modelled
    dataset = replace(
        dataset,
        item_attributes={"maker": [f"m{item % n_labels}" for item in range(len(dataset.item_ids))]},
        user_attributes={"town": [f"t{user % n_groups}" for user in range(candidates.n_users)]},
    )
    entry = {"attribute": "maker", "measure": measure}
    overall, within = (
        compute_targets(dataset, fairness=[entry | more]) for more in ({}, {"within": "town"})
    )
    plain, result = (reranked("Joint", dataset, candidates, 10, one) for one in (overall, within))
    assert overall.fairness[0].summed_disparity(result.lists, 10) <= n_labels * 0.5 / 1200
    disparities, totals = within.fairness[0].disparities(result.lists, 10)
    largest_item = rank_weights(10)[0] if measure == "exposure" else 1
    assert (np.abs(disparities) * totals[:, None] < largest_item).all()
    before, after = (
        measured(dataset, one.lists, 10).metrics["user_miscalibration"] for one in (plain, result)
    )
    assert after < before + 0.05

    rest = np.abs(disparities).sum(axis=1).max()
    name = f"{within.fairness[0].name}, by less than an item each"
    assert result.facts["misses"] == pytest.approx({name: rest})
    assert result.facts["shortfall"] == pytest.approx(rest)
    assert f"add up to {rest:.2g} in one group of users" in caplog.text


@pytest.mark.parametrize("method", ["PF", "MOReGIn", "Joint"])
def test_more_labels_than_places_are_a_miss(method, caplog):
    # Each of 26 groups should have 5/26 of an item, so 5 are over by 21/26 and 21 under by 5/26.
    dataset = cases.dataset([*ascii_uppercase] * 2, "x" * 52, [(0, 26 + at, 1) for at in range(26)])
    facts = reranked(method, dataset, cases.lists([range(26)]), 5).facts
    assert facts["shortfall"] >= 2 * 21 / 26 - 1e-9
    assert f"{method}: the lists have too few places for the shares of groups" in caplog.text
