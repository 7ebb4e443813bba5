"""The samples and starting weights, against NumPy's and Python's own generators and sets."""

import random

import numpy as np
import pytest

from moregin.components import ElliotModel
from moregin.core.types import pair_keys, start_offsets
from moregin.elliot.exchange import training_table, write_ratings
from moregin.models import set_order
from moregin.models.glorot import Glorot, philox
from moregin.models.matrix import TrainingView
from moregin.models.sampling import Sampler
from support import cases


@pytest.fixture(scope="module")
def view():
    """Shuffled rows, so that neither users nor items come in the order of their codes."""
    draw = np.random.default_rng(0)
    train = [
        (user, item, draw.integers(1, 6))
        for user, count in enumerate([1, 2, 4, 5, 19, 64, 300, *draw.integers(1, 40, 50)])
        for item in draw.choice(700, count, replace=False)
    ]
    return TrainingView.of(cases.dataset("A" * 700, "x" * 700, draw.permutation(train).tolist()))


class Literal:
    """One `randint` at a time, with real sets."""

    def __init__(self, view, seed):
        rated = {}
        for user, item in zip(
            view.rows_in_file.tolist(), view.columns_in_file.tolist(), strict=True
        ):
            rated.setdefault(user, {})[item] = None
        self.users, self.items = list(rated), [list(set(own)) for own in rated.values()]
        self.n_items = view.ratings.n_columns
        self.randint, self.python = np.random.RandomState(seed).randint, random.Random(seed)

    def rated(self):
        own = self.items[number := self.randint(len(self.users))]
        return number, own[self.randint(len(own))]

    def unrated(self, number):
        while (item := self.randint(self.n_items)) in self.items[number]:
            pass
        return item


@pytest.mark.parametrize("seed", [42, 7])
def test_triples_run_on_across_epochs(view, seed):
    sampler, literal = Sampler(view, seed), Literal(view, seed)
    drawn = np.concatenate([sampler.triples(), sampler.triples()])
    assert len(drawn) == 2 * len(view.ratings.values)
    for sample in drawn.tolist():
        number, item = literal.rated()
        assert sample == [literal.users[number], item, literal.unrated(number)]


def test_ratings(view):
    ratings, literal = view.ratings, Literal(view, 42)
    dense = np.zeros(ratings.shape)
    dense[ratings.rows, ratings.columns] = ratings.values
    users, items, values = Sampler(view, 42).ratings()
    expected = [literal.rated() for _ in ratings.values]
    assert users.tolist() == [literal.users[number] for number, _ in expected]
    assert items.tolist() == [item for _, item in expected]
    assert np.array_equal(values, dense[users, items])


@pytest.mark.parametrize("negatives", [0, 3])
def test_labelled_pairs(view, negatives):
    sampler, literal = Sampler(view, 42), Literal(view, 42)
    rated = {(number, item, 1) for number, own in enumerate(literal.items) for item in own}
    for _ in range(2):
        unrated = {(n, literal.unrated(n), 0) for n, *_ in rated for _ in range(negatives)}
        expected = literal.python.sample([*rated, *unrated], len(rated) + len(unrated))
        drawn = zip(*sampler.labelled_pairs(negatives), strict=True)
        assert list(drawn) == [(literal.users[number], *rest) for number, *rest in expected]


def test_the_order_of_sets_of_every_size():
    draw = np.random.default_rng(1)
    rows = [draw.choice(100_000, size, replace=False) for size in (*range(1, 200), 60_000)]
    ordered = set_order.of_each_row(start_offsets([len(row) for row in rows]), np.concatenate(rows))
    assert ordered.tolist() == [item for row in rows for item in set(dict.fromkeys(row.tolist()))]
    users, items = draw.integers(500, size=(2, 120_000))
    expected = {(user, item, 1) for user, item in zip(users.tolist(), items.tolist(), strict=True)}
    assert set_order.of_triples(pair_keys(users, items), 1).tolist() == [
        user << 32 | item for user, item, _ in expected
    ]


def test_philox_gives_its_authors_known_answer():
    assert philox(0, 0, 4).tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


def test_glorot_gives_what_tensorflow_2_3_printed():
    glorot = Glorot(42)
    assert glorot.table(2, 3).tolist() == [
        [0.3605375289916992, -0.12924766540527344, -0.32231831550598145],
        [-0.07781481742858887, -1.0216988325119019, 0.4045969247817993],
    ]
    assert glorot.table(5, 1).tolist() == [
        [0.37578248977661133],
        [-0.03104233741760254],
        [0.8619887828826904],
        [-0.49562597274780273],
        [0.4623079299926758],
    ]
    assert Glorot(0).table(1, 2).tolist() == [[-0.588383138179779, -0.8299553990364075]]


def test_elliot_gets_its_rows_in_the_order_of_the_file(tmp_path):
    dataset = cases.dataset("AAAA", "xxxx", [(1, 3, 5), (0, 2, 4), (1, 0, 3)])
    write_ratings(tmp_path / "train.tsv", training_table(dataset, ElliotModel("Any"), {}))
    assert (tmp_path / "train.tsv").read_text() == "1\t2\t5\n0\t1\t4\n1\t0\t3\n"
