import numpy as np
import pytest

from moregin.components import Metric, Model, Reranker, builtin, declare
from moregin.testing import check_metric, check_model, check_reranker

CHECKS = {Model: check_model, Reranker: check_reranker, Metric: check_metric}


@pytest.mark.parametrize(
    ("kind", "name"), [(kind, name) for kind, names in builtin.ADDRESSES.items() for name in names]
)
def test_every_built_in_component_meets_the_contract(kind, name):
    assert CHECKS[kind](name) is None


def unseeded_shuffle(candidates, data, k):
    return candidates.sample(frac=1, random_state=np.random.default_rng())


@declare(seeded=False)
def secretly_seeded(candidates, data, k, seed):
    return candidates.sample(frac=1, random_state=seed)


def too_short(candidates, data, k):
    return candidates[candidates["rank"] <= 2]


def seen_items(data, top_n):
    return data.train.assign(score=1.0)


def overwrites(lists, context, _):
    lists.scores[:] = 0
    return 1.0


OVERWRITES = Metric(overwrites)


@pytest.mark.parametrize(
    ("check", "function", "cause"),
    [
        (check_reranker, unseeded_shuffle, "two results for one input"),
        (check_reranker, secretly_seeded, "declared not to"),
        (check_reranker, too_short, "fewer than k = 5"),
        (check_model, seen_items, "who rated it in training"),
        (check_metric, lambda lists, data, k: float("nan"), "not a finite number"),
        (check_metric, f"{__file__}:OVERWRITES", "changes its input"),
    ],
)
def test_the_contract_names_a_fault(check, function, cause):
    with pytest.raises(AssertionError, match=cause):
        check(function)


def test_a_component_can_be_given_the_columns_that_it_needs():
    seen = []

    @declare(needs=["price"])
    def mean_price(lists, data, k):
        seen.append(set(data.items["price"]))
        return lists.merge(data.items).groupby("user")["price"].mean()

    check_metric(mean_price, item_columns={"price": [1.5, 2]})
    assert seen[0] == {1.5, 2}
    with pytest.raises(AssertionError, match="needs the column 'price'"):
        check_metric(mean_price)
