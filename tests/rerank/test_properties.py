import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moregin.core.targets import compute_targets
from moregin.rerank import buckets
from moregin.rerank.queue import BATCH_SIZE, swap_cheapest_first
from support import cases
from support.components import RERANKERS, reranked

METHODS = [(name, {}) for name in RERANKERS] + [
    ("MOReGIn", {"buckets": "each"}),
    ("Joint", {"exposure": True, "tolerance": 0.02}),
    ("Joint", {"keep": 0.9, "calibrate": False, "scores": "rank"}),
    ("CL", {"scores": "rank"}),
]


@pytest.mark.parametrize(("method", "values"), METHODS)
@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    seed=st.integers(0, 10**6),
    n_users=st.integers(1, 9),
    k=st.integers(1, 12),
    ties=st.booleans(),
    group_targets=st.sampled_from(["training", "catalogue", "equal"]),
    counting=st.sampled_from(["first", "split"]),
)
def test_lists_are_distinct_unseen_and_full(
    method, values, seed, n_users, k, ties, group_targets, counting
):
    dataset, candidates = cases.random_case(seed, n_users, ties=ties)
    targets = compute_targets(dataset, group_targets, counting)
    lists = reranked(method, dataset, candidates, k, targets, **values).lists
    for own, available in zip(cases.rows_of(lists), cases.rows_of(candidates), strict=True):
        assert len(set(own)) == len(own) == min(k, len(available))
        assert set(own) <= set(available)
    assert not dataset.train.holds(lists.users, lists.items).any()


def test_pf_leaves_the_items_of_fair_lists_alone():
    dataset = cases.dataset("AABBAB", "xxxxxx", [(0, 4, 1), (1, 5, 1)])
    candidates = cases.lists([[0, 2, 1, 3], [1, 3, 2, 0]])
    result = reranked("PF", dataset, candidates, 2)
    assert [set(own) for own in cases.rows_of(result.lists)] == [{0, 2}, {1, 3}]


def test_the_queue_goes_on_in_batches_until_nobody_has_a_swap():
    # Each swap opens one for the user before, who has just been passed over.
    n_users, open_to = 3 * BATCH_SIZE, [3 * BATCH_SIZE - 1]

    def best_swap(user):
        return (1.0 if user == open_to[0] else np.inf), 0, 0

    def swap(user, *_):
        open_to[0] = user - 1 if user > n_users - 6 else -1

    swap_cheapest_first(n_users, best_swap, swap)
    assert open_to == [-1]


def test_joint_makes_few_passes_when_all_scores_are_tied(monkeypatch):
    repair, passes = sys.modules["moregin.rerank.joint.repair"], []
    swap_pass = repair.swap_pass
    monkeypatch.setattr(repair, "swap_pass", lambda *given: passes.append(1) or swap_pass(*given))
    dataset = cases.synthetic_split(users=1500, items=300, ratings=30_000)
    candidates = cases.lists([range(300)] * 1500)
    tied = replace(candidates, scores=np.zeros(len(candidates.items)))
    result = reranked("Joint", dataset, tied, 10)
    assert not result.facts["misses"] and result.facts["gap"] < 0.01 and len(passes) < 40


def test_quotas_stay_whole_when_rounding_outgrows_the_largest():
    assert buckets.quotas(np.full(10, 0.1), 6).tolist() == [0] * 4 + [1] * 6


def test_moregin_says_when_it_cannot_fill_a_quota(caplog):
    made = cases.dataset("ABAA", "xxxx", [(0, 0, 1), (0, 1, 1)])
    reranked("MOReGIn", made, cases.lists([[2, 3]]), 2)
    assert "1 of 2 items were taken by score alone" in caplog.text


def test_pf_on_the_row_before_balances_the_wrong_groups():
    # The targets are a half each. Read from the row before, the groups are B, A, A, B, B, A.
    dataset = cases.dataset("AABBAB", "xxxxxx", [(0, 4, 1), (0, 5, 1)])
    candidates = cases.lists([[0, 3, 1, 2]])
    assert cases.rows_of(reranked("PF", dataset, candidates, 2, exposure=False).lists) == [[0, 3]]
    misread = reranked("PF", dataset, candidates, 2, exposure=False, previous_row=True)
    assert cases.rows_of(misread.lists) == [[0, 1]]
