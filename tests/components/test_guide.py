"""The fair re-ranker and the library's model of docs/own-methods.md, as written. The data is synthetic."""

import re

import pytest

from moregin.core.targets import compute_targets
from moregin.testing import check_model, check_reranker
from support import cases
from support.components import measured, reranked, trained
from support.workflow import ROOT

BLOCKS = re.findall(r"```python\n(.*?)```", (ROOT / "docs/own-methods.md").read_text(), re.S)
BOUNDS = {"attribute": "popularity", "at_least": {"tail": 0.2}, "at_most": {"head": 0.3}}


def documented(name):
    (block,) = (block for block in BLOCKS if f"def {name}(" in block)
    exec(block, defined := {})
    return defined[name]


@pytest.fixture(scope="module")
def dataset():
    return cases.synthetic_split(users=200, items=300, ratings=6000)


@pytest.mark.parametrize(
    "fairness",
    [
        None,
        [{"attribute": "groups", "measure": "exposure"}],
        [{"attribute": "groups", "within": "gender"}, BOUNDS],
    ],
)
def test_the_fair_reranker_comes_close_to_every_target(dataset, fairness):
    targets, candidates = compute_targets(dataset, fairness=fairness), trained(dataset, "ItemKNN")
    fair = reranked(documented("fair"), dataset, candidates, 10, targets).lists
    for entry in targets.fairness:
        before, after = (entry.summed_disparity(one, 10) for one in (candidates.head(10), fair))
        assert after < min(0.005, before / 15)
    before, after = (measured(dataset, one, 10).metrics for one in (candidates.head(10), fair))
    assert after["ndcg"] > 0.75 * before["ndcg"]


@pytest.mark.parametrize("fairness", [None, [], [BOUNDS | {"within": "activity"}]])
def test_the_fair_reranker_meets_the_contract(fairness):
    check_reranker(documented("fair"), fairness=fairness)


def test_the_model_of_implicit_meets_the_contract_and_beats_popularity(dataset):
    check_model(als := documented("als"))
    ours, popular = (
        measured(dataset, trained(dataset, model, 10), 10).metrics["ndcg"]
        for model in (als, "MostPop")
    )
    assert ours > popular
