"""The fast order and the fast lookup of pairs, beside NumPy's and Python's own."""

import numpy as np
import pytest

from moregin.core import ordering
from moregin.core.types import Interactions, ranking

ROWS = 3000


@pytest.mark.parametrize("n_users", [1, 7, 2000])
@pytest.mark.parametrize("distinct", [1, 5, 10**9])
@pytest.mark.parametrize("form", ["shuffled", "by user", "ranked", "with NaN"])
def test_the_order_is_that_of_lexsort(n_users, distinct, form, monkeypatch):
    monkeypatch.setattr(ordering, "BLOCK_ROWS", 100)
    random = np.random.default_rng([n_users, distinct])
    users, items = (random.integers(-1, n - 1, ROWS, np.int32) for n in (n_users, 40))
    scores = random.integers(distinct, size=ROWS) * random.choice([-0.5, 0.5], ROWS)
    ranks = random.choice([1, 2, np.nan if form == "with NaN" else np.inf], ROWS)
    orders = {"by user": np.argsort(users), "ranked": np.lexsort((-scores, users))}
    rows = orders.get(form, slice(None))
    users, items, scores, ranks = users[rows], items[rows], scores[rows], ranks[rows]
    for more, keys in (
        ((), [-scores]),
        ((ranks,), [ranks, -scores]),
        ((ranks, True), [-scores, ranks]),
    ):
        expected = np.lexsort((items, *keys, users))
        assert np.array_equal(ranking(users, items, scores, *more), expected)


@pytest.mark.parametrize("size", [0, 1, 500])
def test_holds_finds_just_the_rated_pairs(size):
    random = np.random.default_rng(size)
    users, items = random.choice([*range(40), 2**31 - 1], (2, size)).astype(np.int32)
    asked = random.choice([*range(-1, 40), 2**31 - 1], (2, ROWS))
    rated = set(zip(users, items, strict=True))
    found = Interactions(users, items, np.ones(size)).holds(*asked)
    assert found.tolist() == [pair in rated for pair in zip(*asked, strict=True)]
