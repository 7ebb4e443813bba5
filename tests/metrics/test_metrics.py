import itertools
from math import log2

import numpy as np
import pytest
from scipy import stats

from moregin.core.errors import InputError
from moregin.core.targets import compute_targets
from moregin.metrics.accuracy import ndcg, ndcg_of_random_lists
from moregin.metrics.description import describe
from moregin.metrics.significance import holm, paired_t_test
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
            "ndcg": (2 + 5 * second) / (5 + 4 * second) / 2,
            "user_miscalibration": 1.0,
            "delta_exposure": 2 * (0.4 - exposure_of_b),
        }
    )


def test_split_counting_by_hand():
    # P is (3/4, 1/4) and (1, 0); the lists give (1/4, 3/4) and (0, 1).
    found = measured(DATASET, LISTS, 2, compute_targets(DATASET, category_counting="split"))
    assert found.per_user["user_miscalibration"].tolist() == [1.0, 2.0]


def test_users_errors_cancel_in_delta_genre_only():
    dataset = cases.dataset("AAAA", "xyxy", [(0, 0, 1), (1, 1, 1)], [(0, 3, 1)])
    found = measured(dataset, cases.lists([[3], [2]]), 1).metrics
    assert (found["delta_genre"], found["user_miscalibration"]) == (0, 2)
    assert found["ndcg"] == 1  # user 1 has no test rating, and is not counted


def test_play_counts_do_not_overflow():
    test = cases.interactions([(0, 0, 5000), (0, 1, 4999)])
    assert ndcg(test, cases.lists([[1]]), 1, "exponential") == pytest.approx([0.5])


def test_random_lists_against_enumeration():
    dataset = cases.dataset(
        "AAAAA",
        "xxxxx",
        [(0, 0, 1), *((1, item, 1) for item in range(4))],
        [(0, 1, 5), (0, 2, 1), (0, 4, 3)],
    )
    each = [
        ndcg(dataset.test, cases.lists([chosen, []]), 2, "linear")[0]
        for chosen in itertools.permutations([1, 2, 3], 2)
    ]
    assert ndcg_of_random_lists(dataset, 2, "linear")[0] == pytest.approx(np.mean(each))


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
    targets = compute_targets(DATASET, wanted)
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
        compute_targets(DATASET, stated)


def test_propensity_by_group_by_hand():
    assert describe(DATASET, compute_targets(DATASET))["propensity"] == [[1.0, 0.25], [0.5, 0.25]]


def test_paired_test_against_scipy():
    sample, other = np.random.default_rng(0).normal(size=(2, 40))
    ours, theirs = (
        paired_t_test(np.append(sample, np.nan), np.append(other, 1)),
        stats.ttest_rel(sample, other),
    )
    assert (ours.p, ours.low, ours.high) == pytest.approx(
        (theirs.pvalue, *theirs.confidence_interval())
    )
    assert paired_t_test(sample, sample).p == 1


def test_rounding_is_no_difference_but_a_small_one_is():
    forwards, backwards = np.full(40, 0.1 + 0.2 + 0.3), np.full(40, 0.3 + 0.2 + 0.1)
    same = paired_t_test(forwards, backwards)
    assert (forwards != backwards).all() and (same.users, same.difference, same.p) == (40, 0, 1)
    sample, other = 1e-20 * np.random.default_rng(0).normal(size=(2, 40))
    assert paired_t_test(sample, other).p == pytest.approx(stats.ttest_rel(sample, other).pvalue)


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_holm_gives_no_p_above_one():
    assert holm([0.7, 0.6, 0.1]) == pytest.approx([1, 1, 0.3])


def test_a_random_list_is_no_longer_than_the_unseen_items():
    # Only items 1 and 2 can be listed, so the hit is first or second, and never third.
    dataset = cases.dataset("AAA", "xxx", [(0, 0, 1), (1, 1, 1), (1, 2, 1)], [(0, 1, 4)])
    assert ndcg_of_random_lists(dataset, 3, "linear")[0] == pytest.approx((1 + 1 / log2(3)) / 2)


def test_items_without_a_group_keep_their_share_and_the_groups_divide_the_rest():
    dataset = cases.dataset(["A", "B", ""], "xxx", [(0, 0, 1), (1, 0, 1), (0, 1, 1), (0, 2, 1)])
    targets = compute_targets(dataset, "equal")
    assert targets.set_shares[targets.groups.of_item] == pytest.approx([3 / 8, 3 / 8, 1 / 4])
