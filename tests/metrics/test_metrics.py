import itertools
from math import log2

import numpy as np
import pytest
from scipy import stats

from moregin.errors import InputError
from moregin.metrics.accuracy import ndcg, ndcg_of_random_lists
from moregin.metrics.description import describe
from moregin.metrics.significance import holm, paired_t_test
from moregin.targets import targets_of
from support import cases
from support.components import measured

# item:       0    1     2    3    4     5
GROUPS = ["A", "AB", "B", "A", "AB", "A"]
CATEGORIES = ["x", "yx", "x", "y", "xy", "y"]
TRAIN = [(0, 0, 5), (0, 1, 3), (1, 0, 4), (1, 2, 2)]
TEST = [(0, 3, 2), (0, 4, 5), (0, 5, 4), (1, 1, 3)]
DATASET = cases.dataset(GROUPS, CATEGORIES, TRAIN, TEST)
LISTS = cases.lists([[3, 4], [5, 3]])


def test_all_six_by_hand():
    # R is A 3/5, B 2/5, and the lists give 4/5, 1/5. P is (1/2, 1/2) and (1, 0).
    second = 1 / log2(3)
    exposure_of_b = second / (2 + 3 * second)
    assert measured(DATASET, LISTS, 2).metrics == pytest.approx(
        {
            "delta_total": 0.4,
            "delta_genre": 1.0,
            "ndcg_list": (2 + 5 * second) / (5 + 2 * second) / 2,
            "ndcg": (7 + 63 * second) / (63 + 31 * second) / 2,
            "user_miscalibration": 1.0,
            "delta_exposure": 2 * (0.4 - exposure_of_b),
        }
    )


def test_split_counting_by_hand():
    # P is (3/4, 1/4) and (1, 0); the lists give (1/4, 3/4) and (0, 1).
    found = measured(DATASET, LISTS, 2, targets_of(DATASET, category_counting="split"))
    assert found.per_user["user_miscalibration"].tolist() == [1.0, 2.0]


def test_users_errors_cancel_in_delta_genre_only():
    dataset = cases.dataset("AAAA", "xyxy", [(0, 0, 1), (1, 1, 1)], [(0, 3, 1)])
    found = measured(dataset, cases.lists([[3], [2]]), 1).metrics
    assert (found["delta_genre"], found["user_miscalibration"]) == (0, 2)
    assert found["ndcg"] == 1  # user 1 has no test rating, and is not counted


def test_play_counts_do_not_overflow():
    test = cases.interactions([(0, 0, 5000), (0, 1, 4999)])
    assert ndcg(test, cases.lists([[1]]), 1) == pytest.approx([0.5])


def test_random_lists_against_enumeration():
    dataset = cases.dataset(
        "AAAAA",
        "xxxxx",
        [(0, 0, 1), *((1, item, 1) for item in range(4))],
        [(0, 1, 5), (0, 2, 1), (0, 4, 3)],
    )
    each = [
        ndcg(dataset.test, cases.lists([own, []]), 2)[0]
        for own in itertools.permutations([1, 2, 3], 2)
    ]
    assert ndcg_of_random_lists(dataset, 2)[0] == pytest.approx(np.mean(each))


@pytest.mark.parametrize(
    ("wanted", "shares"),
    [
        ("training", [0.6, 0.4]),
        ("catalogue", [5 / 8, 3 / 8]),
        ("equal", [0.5, 0.5]),
        ({"B": 0.9, "A": 0.1}, [0.1, 0.9]),
    ],
)
def test_group_targets_and_the_sets_that_give_them(wanted, shares):
    targets = targets_of(DATASET, wanted)
    assert targets.group_shares == pytest.approx(shares)
    assert targets.groups.shares(targets.set_shares) == pytest.approx(shares)


@pytest.mark.parametrize(
    ("stated", "cause"),
    [
        ({"A": 1}, "for 'B' too"),
        ({"A": 0.5, "C": 0.5}, "no item is in 'C'"),
        ({"A": 60, "B": 40}, "sum to 100"),
        ({"A": "x", "B": 1}, "not all numbers"),
    ],
)
def test_bad_stated_shares(stated, cause):
    with pytest.raises(InputError, match=cause):
        targets_of(DATASET, stated)


def test_propensity_by_group_by_hand():
    assert describe(DATASET, targets_of(DATASET))["propensity"] == [[1.0, 0.25], [0.5, 0.25]]


def test_paired_test_against_scipy():
    one, other = np.random.default_rng(0).normal(size=(2, 40))
    ours, theirs = (
        paired_t_test(np.append(one, np.nan), np.append(other, 1)),
        stats.ttest_rel(one, other),
    )
    assert (ours.p, ours.low, ours.high) == pytest.approx(
        (theirs.pvalue, *theirs.confidence_interval())
    )
    assert paired_t_test(one, one).p == 1


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
