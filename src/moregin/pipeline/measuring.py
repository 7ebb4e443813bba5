"""Metrics for the jobs that compare many lists on one split."""

from collections.abc import Callable, Mapping
from typing import Any

from moregin.components import Context, Metric
from moregin.components.loading import Instance
from moregin.core.targets import compute_targets
from moregin.core.types import Lists
from moregin.files.store import load_dataset
from moregin.metrics.evaluation import evaluate


def measurer(case: Mapping[str, Any]) -> Callable[[Lists], dict[str, float]]:
    """Return a function that gives the `metrics` of lists, under a `split`, `targets` and `k`."""
    dataset, _ = load_dataset(case["split"])
    context = Context(dataset, compute_targets(dataset, **case["targets"]), case["k"])
    metrics = [Instance.load(Metric, **spec) for spec in case["metrics"]]
    return lambda lists: evaluate(metrics, lists, context).metrics
