from dataclasses import replace

import numpy as np
import pytest

from moregin.core.errors import InputError
from moregin.datasets import synthetic
from moregin.datasets.split import Settings, for_validation, split
from support import cases


def timed(rows):
    """From (user, item, time)."""
    dataset = cases.dataset("A" * 30, "x" * 30, rows)
    return replace(dataset, train=replace(dataset.train, times=dataset.train.ratings))


def pairs(part):
    return sorted(zip(part.users.tolist(), part.items.tolist(), strict=True))


def test_ten_ratings_in_one_second_can_keep_file_order():
    rows = [(0, item, 5) for item in range(9, -1, -1)]
    assert split(timed(rows), Settings(ties="file")).test.items.tolist() == [1, 0]


@pytest.mark.parametrize("method", ["user_temporal", "global_temporal", "leave_last_out"])
def test_ties_follow_the_seed_and_not_the_rows(method, caplog):
    """Everyone rates items 0 to 9 on one day, and 10 to 29 on the next."""
    rows = [(user, item, item >= 10) for item in range(30) for user in range(200)]
    first, reordered, other = (
        pairs(split(timed(ordered), Settings(method, seed=seed)).test)
        for ordered, seed in ((rows, 1), (rows[::-1], 1), (rows, 2))
    )
    assert first == reordered != other
    items = [item for _, item in first]
    assert min(items) == 10 and np.mean(items) == pytest.approx(19.5, abs=1)
    assert "of 200 users the split falls in a tie" in caplog.text


def test_only_users_whose_cut_is_tied_are_counted(caplog):
    times = {0: [1, 2, 3, 4, 4], 1: [1, 1, 1, 1, 2], 2: [1, 2, 3, 4, 5]}
    rows = [(user, item, time) for user, when in times.items() for item, time in enumerate(when)]
    split(timed(rows), Settings())
    assert "For 1 of 3 users" in caplog.text


def test_each_user_trains_on_the_floor_of_their_share(caplog):
    rows = [(0, item, -item) for item in range(7)] + [(1, 0, 1), (2, 0, 9), (2, 1, 3)]
    done = split(timed(rows), Settings())
    assert pairs(done.test) == [(0, 0), (0, 1), (2, 0)] and len(done.train) == 6
    assert "Dropped 1 users" in caplog.text and "1 of them have one rating" in caplog.text


def test_the_share_is_exact_where_floats_are_not():
    assert (
        len(
            split(timed([(0, item, item) for item in range(10)]), Settings(test_fraction=0.9)).train
        )
        == 1
    )


def test_global_split_has_one_cut():
    rows = [(0, 0, 1), (0, 1, 2), (0, 2, 8), (1, 0, 3), (1, 1, 4), (2, 0, 9)]
    done = split(timed(rows), Settings("global_temporal"))
    assert pairs(done.test) == [(0, 2)] and len(done.train) == 4


def test_leave_last_out_tests_the_last_rating_and_validates_on_the_one_before():
    rows = [(0, 0, 9), (0, 1, 9), (0, 2, 1), (0, 3, 2), (1, 0, 1), (2, 0, 7), (2, 1, 3)]
    settings = Settings("leave_last_out", test_fraction=0.9, ties="file")
    outer = split(timed(rows), settings)
    inner = for_validation(outer, settings)
    assert pairs(outer.test) == [(0, 1), (2, 0)] and len(outer.train) == 4
    assert pairs(inner.test) == [(0, 0)] and pairs(inner.train) == [(0, 2), (0, 3)]


def test_random_split_follows_its_seed_and_not_the_rows():
    rows = [(user, item, 1) for user in range(3) for item in range(20)]
    first, reordered, other = (
        pairs(split(cases.dataset("A" * 20, "x" * 20, ordered), Settings("random", 0.2, seed)).test)
        for ordered, seed in ((rows, 1), (rows[::-1], 1), (rows, 2))
    )
    assert first == reordered != other and len(first) == 12


def test_a_temporal_split_without_times_names_the_alternative():
    with pytest.raises(InputError, match="method: random"):
        split(cases.dataset("A", "x", [(0, 0, 1)]), Settings())


def test_validation_is_cut_from_training_alone():
    outer = cases.synthetic_split(users=30, ratings=900)
    inner = for_validation(outer, Settings())
    assert sorted(pairs(inner.train) + pairs(inner.test)) == pairs(outer.train)


def test_validation_needs_neither_times_nor_ratings_to_spare():
    untimed = cases.dataset("A" * 5, "x" * 5, [(0, item, 1) for item in range(5)])
    assert len(for_validation(untimed, Settings()).test) == 1
    inner = for_validation(timed([(0, 0, 1), (1, 1, 1)]), Settings())
    assert (len(inner.train), len(inner.test)) == (2, 0)


def test_synthetic_data_has_the_shape_asked_for():
    ratings, items = synthetic.generate(synthetic.Settings(na_share=0.64, eu_share=0.29))
    assert len(set(zip(ratings["user"], ratings["item"], strict=True))) == 30_000
    homes = np.array([cell[:2] for cell in items["groups"]])[ratings["item"] - 1]
    assert [(homes == home).mean() for home in ("NA", "EU")] == pytest.approx(
        [0.64, 0.29], abs=0.01
    )
    assert all(any("|" in cell for cell in items[column]) for column in ("groups", "categories"))


def test_a_random_split_takes_no_notice_of_times():
    rows, settings = [(0, item, item) for item in range(30)], Settings("random")
    with_times = split(timed(rows), settings)
    without = split(cases.dataset("A" * 30, "x" * 30, rows), settings)
    assert pairs(with_times.test) == pairs(without.test) != [(0, item) for item in range(24, 30)]


def test_the_items_of_a_given_validation_set_can_be_hits_in_validation():
    outer = cases.dataset("AAA", "xxx", [(0, 0, 1)], [(0, 2, 1)])
    inner = for_validation(replace(outer, validation=cases.interactions([(0, 1, 1)])), Settings())
    assert (pairs(inner.train), pairs(inner.test)) == ([(0, 0)], [(0, 1)])
    assert cases.rows_of(inner.eligible(cases.lists([[1, 2]]))) == [[1, 2]]
