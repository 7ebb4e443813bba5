"""What changes among very many users, with its thresholds lowered. All data is synthetic."""

import sys
from dataclasses import replace

import numpy as np
import pytest

from moregin.components import Context, Metric, Model, Reranker, running
from moregin.components.lookup import resolve_instance
from moregin.core import types, user_shares
from moregin.core.targets import compute_targets
from moregin.metrics.accuracy import ndcg
from moregin.pipeline.training import choose
from moregin.rerank import buckets
from moregin.rerank.joint import branching, dual
from support import cases

K = 5


@pytest.fixture(scope="module")
def dataset():
    return cases.synthetic_split(users=400, items=120, ratings=8000)


@pytest.fixture(scope="module")
def candidates(dataset):
    return running.recommend(resolve_instance(Model, "ItemKNN"), dataset, 0, 60)


def context_of(dataset, **targets):
    return Context(dataset, compute_targets(dataset, category_counting="split", **targets), K)


def reranked(name, candidates, context, **settings):
    return running.rerank(resolve_instance(Reranker, name, settings), candidates, context)


@pytest.mark.parametrize("name", ["ItemKNN", "EASE", "BPRMF"])
def test_trials_score_and_measure_one_sample_of_users(name, dataset, monkeypatch, caplog):
    model, metric = resolve_instance(Model, name), resolve_instance(Metric, "ndcg")
    everyones = running.recommend(model, dataset, 1, K)
    monkeypatch.setattr(types, "TRIAL_USERS", 50)
    ((_, lists),) = running.try_points([model], dataset, 1, K)
    sample = np.flatnonzero(lists.lengths)
    assert len(sample) == 50 and cases.rows_of(lists) == cases.rows_of(everyones.only(sample))
    # A model of one's own may list everyone, and is measured on the same sample.
    trials = [({"trial": 0, "settings": {}}, one) for one in (lists, everyones)]
    values = [row["ndcg"] for row in choose(trials, metric, context_of(dataset))["trials"]]
    assert values == pytest.approx([ndcg(dataset.test, everyones, K, "linear")[sample].mean()] * 2)
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "settings"), [("MOReGIn", {}), ("MOReGIn", {"buckets": "each"}), ("Joint", {})]
)
def test_no_list_depends_on_the_size_of_a_block(name, settings, dataset, candidates, monkeypatch):
    whole = reranked(name, candidates, context_of(dataset), **settings)
    monkeypatch.setattr(buckets, "CHUNK_BUCKETS", 97)
    monkeypatch.setattr(user_shares, "BLOCK_PAIRS", 7)
    monkeypatch.setattr(branching, "BLOCK_USERS", 33)
    in_blocks = reranked(name, candidates, context_of(dataset), **settings)
    assert cases.rows_of(in_blocks.lists) == cases.rows_of(whole.lists)
    assert in_blocks.facts == whole.facts


@pytest.fixture
def as_if_many(monkeypatch):
    monkeypatch.setattr(dual, "SAMPLE_USERS", 20)
    monkeypatch.setattr(dual, "SAMPLE_PART", 4)
    repair = sys.modules["moregin.rerank.joint.repair"]
    monkeypatch.setattr(repair, "RETRIED_USERS", 100)
    monkeypatch.setattr(repair, "anneal", lambda *_: iter(()))


@pytest.mark.parametrize("bounds", [{"at_least": {"AS": 0.3333}}, {"at_most": {"EU": 0}}])
def test_joint_meets_a_costly_bound_outright(bounds, dataset, candidates, as_if_many):
    context = context_of(dataset, fairness=[{"attribute": "groups", **bounds}])
    lists = reranked("Joint", candidates, context).lists
    assert context.targets.fairness[0].summed_disparity(lists, K) < 1e-9


def test_a_sweeps_points_are_near_single_runs(dataset, candidates, as_if_many):
    context, weights = context_of(dataset), [1, 2, 4]
    swept = running.sweep(resolve_instance(Reranker, "Joint"), candidates, context, weights)
    for weight, point in zip(weights, swept, strict=True):
        single = reranked("Joint", candidates, context, weight=weight).facts
        assert point.facts["objective"] == pytest.approx(single["objective"], rel=0.02)
        assert not point.facts["misses"] and single["objective"] <= point.facts["bound"]


def test_a_bound_from_nearby_penalties_is_no_lower_than_a_new_search(
    dataset, candidates, monkeypatch
):
    groups = dataset.groups.take(np.where(np.arange(120) % 5, np.arange(120), -1))
    context = context_of(replace(dataset, groups=groups))
    bounds = []
    for accepted in (-1, np.inf):
        monkeypatch.setattr(dual, "NEGLIGIBLE_GAP", accepted)
        bounds.append(reranked("Joint", candidates, context, weight=1).facts["bound"])
    assert bounds[0] - 1e-6 <= bounds[1] < 1.2 * bounds[0]
