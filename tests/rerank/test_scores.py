"""Scores of any scale. All data is made up."""

from dataclasses import replace

import numpy as np
import pytest

from support import cases
from support.components import reranked


def scored(rows):
    """Make candidates from each user's mapping of items to scores, best first."""
    scores = np.array([score for row in rows for score in row.values()], float)
    return replace(cases.lists([list(row) for row in rows]), scores=scores)


@pytest.mark.parametrize("outliers", [{6: -1e6}, {6: -9999, 5: -9999}, {6: -1e9, 5: -2e9}])
def test_joint_warns_of_an_outlier_and_ranks_are_safe_from_it(outliers, caplog):
    dataset = cases.dataset("NSNSNSN", "x" * 7, [(0, 0, 1), (1, 1, 1)])
    own, other = {3: 9, 2: 1, 4: 0}, {5: 9, 4: 8.9, 2: 0}
    assert cases.rows_of(reranked("Joint", dataset, scored([own, other]), 1).lists) == [[3], [4]]
    reranked("Joint", dataset, scored([own | outliers, other]), 1, scores="rank")
    assert not caplog.text
    reranked("Joint", dataset, scored([own | outliers, other]), 1)
    assert "for 1 users, such as 'u0', an outlying score" in caplog.text
    assert "scores: rank" in caplog.text


def test_outliers_at_both_ends_and_many_of_one_value_are_found(caplog):
    dataset = cases.dataset("A" * 20, "x" * 20, [(0, 0, 1), (1, 0, 1)])
    both = {1: 1e9, 2: 3, 3: 2, 4: 1, 5: -1e9}
    reranked("Joint", dataset, scored([both, {1: 2, 2: 1} | dict.fromkeys(range(3, 20), -9999)]), 2)
    assert "for 2 users" in caplog.text


def test_joint_breaks_ties_by_rank():
    dataset = cases.dataset("ABABA", "xxxxx", [(0, 4, 1)])
    tied = scored([dict.fromkeys(range(4), 1)])
    assert cases.rows_of(reranked("Joint", dataset, tied, 2, tolerance=1).lists) == [[0, 1]]


def test_a_huge_best_score_is_an_outlier_too(caplog):
    dataset = cases.dataset("AAAAA", "xxxxx", [(0, 0, 1)])
    reranked("Joint", dataset, scored([{1: 1, 2: 0, 3: 0}]), 2)
    assert not caplog.text
    reranked("CL", dataset, scored([{1: 1e9, 2: 3, 3: 2, 4: 1}]), 2, scores="range")
    assert "CL: for 1 users" in caplog.text


@pytest.mark.parametrize("method", ["Joint", "CL"])
@pytest.mark.parametrize(
    ("scaling", "change"),
    [
        ("range", lambda scores: scores * 2.0**900),
        ("range", lambda scores: scores * 2.0**-900),
        ("rank", lambda scores: np.exp(20 * scores)),
    ],
)
def test_scaled_scores_give_the_same_lists_at_any_scale(method, scaling, change):
    dataset, candidates = cases.random_case(3)
    plain, changed = (
        reranked(method, dataset, replace(candidates, scores=scores), 4, scores=scaling).lists
        for scores in (candidates.scores, change(candidates.scores))
    )
    assert cases.rows_of(plain) == cases.rows_of(changed) != cases.rows_of(candidates.head(4))


def test_cl_warns_when_raw_scores_drown_its_calibration(caplog):
    dataset = cases.dataset("AAAAA", "XYXXY", [(0, 0, 1), (0, 1, 1)])
    large, small = scored([{2: 900, 3: 800, 4: 100}]), scored([{2: 0.9, 3: 0.8, 4: 0.1}])
    assert cases.rows_of(reranked("CL", dataset, small, 2).lists) == [[2, 4]]
    assert cases.rows_of(reranked("CL", dataset, large, 2, scores="range").lists) == [[2, 4]]
    assert not caplog.text
    assert cases.rows_of(reranked("CL", dataset, large, 2).lists) == [[2, 3]]
    assert "drown the calibration" in caplog.text and "`scores: range`" in caplog.text
