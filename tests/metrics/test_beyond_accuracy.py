"""The metrics of concentration and of divergence, held to their definitions."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy

from moregin.components import Context, Metric
from moregin.components.lookup import resolve_instance
from moregin.core.targets import compute_targets
from moregin.metrics.evaluation import evaluate
from support import cases


def measured(dataset, lists, k, *names, counting="first"):
    context = Context(dataset, compute_targets(dataset, category_counting=counting), k)
    return evaluate([resolve_instance(Metric, name) for name in names], lists, context)


def test_concentration_by_hand():
    train = [(0, 3, 1), (1, 3, 1), (2, 3, 1), (2, 0, 1), (1, 1, 1), (2, 1, 1)]
    dataset = cases.dataset("AAAAA", "xxxxx", train, [(0, 0, 1)])
    lists = cases.lists([[0, 1], [0], []])
    found = measured(dataset, lists, 2, "coverage", "gini", "popularity")
    # The counts 2, 1, 0, 0, 0 differ by 20 over all ordered pairs, and 20 / (2 x 5 x 3) = 2 / 3.
    assert found.metrics == pytest.approx({"coverage": 0.4, "gini": 2 / 3, "popularity": 1.25})
    assert list(found.per_user) == ["popularity"]
    assert found.per_user["popularity"] == pytest.approx([1.5, 1, np.nan], nan_ok=True)


@pytest.mark.parametrize("counting", ["first", "split"])
@pytest.mark.parametrize("seed", range(5))
def test_divergences_agree_with_scipy(seed, counting):
    dataset, candidates = cases.random_case(seed)
    dataset = replace(dataset, test=dataset.train)
    labels = dataset.categories.of_each_item()

    def shares(items):
        counts = np.zeros(len(dataset.categories.names))
        for item in items:
            counted = labels[item][: 1 if counting == "first" else None]
            counts[counted] += 1 / len(counted)
        return counts / len(items)

    expected = np.full((candidates.n_users, 2), [np.log(100), 1])  # The worst, for no list.
    for user, items in enumerate(cases.rows_of(candidates.head(4))):
        if items:
            p, q = shares(dataset.train.items[dataset.train.users == user]), shares(items)
            expected[user] = entropy(p, 0.99 * q + 0.01 * p), jensenshannon(p, q, base=2) ** 2
    names = "kl_miscalibration", "js_miscalibration"
    found = measured(dataset, candidates, 4, *names, counting=counting).per_user
    assert np.transpose([*found.values()]) == pytest.approx(expected, abs=1e-12, nan_ok=True)
