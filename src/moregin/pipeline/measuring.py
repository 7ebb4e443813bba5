"""This module measures lists for the jobs that compare many of them on one split."""

from collections.abc import Callable, Mapping
from typing import Any

from moregin.components import Context, Metric
from moregin.components.loading import Instance
from moregin.core import Lists
from moregin.files.store import load_dataset
from moregin.metrics.evaluation import evaluate
from moregin.targets import targets_of


def measurer(case: Mapping[str, Any]) -> Callable[[Lists], dict[str, float]]:
    """Return a function that gives the `metrics` of lists, under a `split`, `targets` and `k`."""
    dataset, _ = load_dataset(case["split"])
    context = Context(dataset, targets_of(dataset, **case["targets"]), case["k"])
    metrics = [Instance.load(Metric, **spec) for spec in case["metrics"]]
    return lambda lists: evaluate(metrics, lists, context).metrics
