"""The contract that every component must meet, for your own tests too.

    from moregin.testing import check_reranker

    def test_mmr():
        check_reranker("methods.py:mmr", settings={"balance": 0.7})

Each check runs a component on small made-up data, and raises `AssertionError` with the cause. The
data has ids that are no numbers, items with several labels, tied and negative scores, and users
with few candidates or none. `item_columns` adds the columns that a component needs, as values to
repeat over the items. `fairness` is a list of entries, as in the config.
"""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from moregin.components import Context, Metric, Model, Reranker, Reranking, running
from moregin.components.lookup import Use, resolve_instance
from moregin.core.errors import InputError, users_traceback
from moregin.core.targets import compute_targets
from moregin.core.types import Dataset, Lists
from moregin.datasets import split, synthetic

__all__ = ["check_metric", "check_model", "check_reranker"]

Settings = Mapping[str, Any] | None
ItemColumns = Mapping[str, Sequence[object]] | None
Fairness = Sequence[Mapping[str, Any]] | None


def check_model(model: Use, settings: Settings = None, item_columns: ItemColumns = None) -> None:
    """Check that a model gives valid candidates, which depend on nothing but its input and seed."""
    instance, data = resolve_instance(Model, model, settings), _made_up_data(item_columns)
    for top_n in (5, 1000):
        lists = _repeatably(instance, running.recommend, data, 1, top_n)
        _require(lists.lengths.all(), instance, "leaves some users without candidates")
    same = _outcome(lists) == _outcome(running.recommend(instance, data, 1, top_n, threads=2))
    _require(same, instance, "depends on the number of threads")
    if not instance.component.seeded:
        same = _outcome(lists) == _outcome(running.recommend(instance, data, 2, top_n))
        _require(same, instance, "depends on the seed, but is declared not to")


def check_reranker(
    reranker: Use,
    settings: Settings = None,
    item_columns: ItemColumns = None,
    fairness: Fairness = None,
) -> None:
    """Check that a re-ranker gives each user k distinct candidates, or all of them, repeatably."""
    instance, data = resolve_instance(Reranker, reranker, settings), _made_up_data(item_columns)
    for k, tied in ((1, False), (5, False), (5, True)):
        candidates = _made_up_candidates(data, tied)
        context = Context(data, compute_targets(data, fairness=fairness), k, 1)
        result = _repeatably(instance, running.rerank, candidates, context)
        full = np.array_equal(result.lists.lengths, np.minimum(candidates.lengths, k))
        _require(
            full, instance, f"gives some users fewer than k = {k} items, though they have more"
        )
    if not instance.component.seeded:
        other = running.rerank(instance, candidates, replace(context, seed=2))
        same = _outcome(result) == _outcome(other)
        _require(same, instance, "depends on the seed, but is declared not to")


def check_metric(
    metric: Use,
    settings: Settings = None,
    item_columns: ItemColumns = None,
    fairness: Fairness = None,
) -> None:
    """Check that a metric is finite and repeatable, on lists of which some are short or missing."""
    instance, data = resolve_instance(Metric, metric, settings), _made_up_data(item_columns)
    for k in (1, 5):
        lists = _made_up_candidates(data, tied=False).head(k)
        context = Context(data, compute_targets(data, fairness=fairness), k, 1)
        _repeatably(instance, running.measure, lists, context)


def _repeatably(instance: Any, run: Callable[..., Any], *arguments: Any) -> Any:
    """Run a component twice, and require one result and an input that is left as it was."""
    untouched = copy.deepcopy(arguments)
    try:
        first, second = run(instance, *arguments), run(instance, *arguments)
    except InputError as error:
        if users_traceback(error):
            raise
        raise AssertionError(str(error)) from None
    _require(_outcome(arguments) == _outcome(untouched), instance, "changes its input")
    _require(
        _outcome(first) == _outcome(second),
        instance,
        "gives two results for one input; draw any random numbers from `seed`",
    )
    return first


def _outcome(value: Any) -> Any:
    """Return a value in a form that can be compared with ==."""
    if isinstance(value, Reranking):
        return _outcome([value.lists, value.columns])  # Its facts may hold a time.
    if is_dataclass(value):
        return [_outcome(getattr(value, field.name)) for field in fields(value)]
    if isinstance(value, tuple | list | dict):
        return [_outcome(held) for held in (value.values() if isinstance(value, dict) else value)]
    return value.tobytes() if isinstance(value, np.ndarray) else value


def _require(condition: Any, instance: Any, fault: str) -> None:
    if not condition:
        raise AssertionError(f"{instance} {fault}")


def _made_up_data(item_columns: ItemColumns) -> Dataset:
    data = split.split(synthetic.read({}, {}, users=40, items=60, ratings=800), split.Settings())
    attributes = {
        name: [str(values[item % len(values)]) for item in range(len(data.item_ids))]
        for name, values in (item_columns or {}).items()
    }
    return replace(
        data,
        user_ids=[f"user {name}" for name in data.user_ids],
        item_ids=[f"item {name}" for name in data.item_ids],
        item_attributes=attributes,
    )


def _made_up_candidates(data: Dataset, tied: bool) -> Lists:
    """Score unseen items at random. The first three users get 0, 1 and 2 candidates."""
    random, n_users = np.random.default_rng(0), len(data.user_ids)
    users, items = np.indices((n_users, len(data.item_ids))).reshape(2, -1)
    unseen = ~data.train.holds(users, items)
    scores = random.normal(size=unseen.sum())
    lists = Lists.by_score(
        users[unseen], items[unseen], scores.round() if tied else scores, n_users
    )
    positions = lists.first_positions(25)
    for user in range(3):
        positions[user, user:] = -1
    return lists.pick(positions)
