"""What models and re-rankers are given: their seed, and no held-out rating."""

import subprocess
import sys
from dataclasses import replace

import pytest

from moregin import api
from moregin.components import Context, Model, Reranker, Reranking, builtin, running
from moregin.components.loading import Instance
from moregin.core.targets import compute_targets
from support import cases
from support.tables import ITEMS, ranked, ratings

DATASET = replace(
    cases.dataset("AABB", "xyxy", train=[(0, 0, 5)], test=[(0, 1, 4)]),
    validation=cases.interactions([(0, 2, 3)]),
)
CANDIDATES = cases.lists([[1, 3]])


def held_out(data):
    return len(data.test), data.validation


def test_a_dataset_without_test_has_only_its_training_ratings():
    data = DATASET.without_test()
    assert held_out(data) == (0, None) and data.train.items.tolist() == [0]


def test_no_model_or_reranker_is_given_held_out_ratings():
    seen = []

    def recommend(data, *_):
        seen.append(held_out(data))
        return CANDIDATES

    def rerank(candidates, context, *_):
        seen.append(held_out(context.data))
        return Reranking(candidates)

    model = Model(recommend, each_epoch=lambda *given: [recommend(*given)])
    running.recommend(Instance("m", "m", model), DATASET, 1, 2)
    running.recommend_at_each_epoch(Instance("m", "m", model), DATASET, 1, 2)
    component = Reranker(
        rerank, sweep=lambda *given: [rerank(*given)], fit=lambda *given: (None, rerank(*given))
    )
    given = Instance("r", "r", component), CANDIDATES, Context(DATASET, compute_targets(DATASET), 2)
    running.rerank(*given)
    running.fit(*given)
    list(running.sweep(*given, [1]))
    assert seen == [(0, None)] * 5


@pytest.mark.parametrize(("given", "expected"), [({}, 42), ({"seed": 7}, 7)])
def test_a_reranker_is_given_the_seed_of_the_call(given, expected):
    seeds = []

    def mine(candidates, data, k, seed):
        seeds.append(seed)
        return candidates

    api.rerank(ratings(a=5), ITEMS, ranked("cd"), mine, 2, **given)
    assert seeds == [expected]


@pytest.mark.slow
def test_built_in_components_load_without_pydantic():
    modules = {
        use.partition(":")[0] for uses in builtin.ADDRESSES.values() for use in uses.values()
    }
    script = f"import sys, moregin.components.running, {', '.join(modules)}\n"
    script += "print([name for name in sys.modules if name.startswith('pydantic')])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
