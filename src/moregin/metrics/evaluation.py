"""This module measures one set of lists by several metrics. docs/method.md defines them."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from moregin.components import Context, Metric, running
from moregin.components.loading import Instance
from moregin.core import Array, Lists
from moregin.errors import InputError


@dataclass(frozen=True)
class Evaluation:
    """This holds each metric's value, and each user's value for the metrics that have one."""

    metrics: dict[str, float]
    per_user: dict[str, Array]  # NaN marks a user who is not measured.


def with_threshold(metric: Instance[Metric], relevant_from: float | None) -> Instance[Metric]:
    """Give a dataset's `relevant_from` to a metric that has this setting, but no value for it."""
    setting = inspect.signature(metric.component.settings).parameters.get("relevant_from")
    if setting is None or metric.values.get(setting.name, setting.default) is not None:
        return metric
    return replace(metric, values={**metric.values, setting.name: relevant_from})


def evaluate(metrics: Sequence[Instance[Metric]], lists: Lists, context: Context) -> Evaluation:
    """Measure each user's first k items. A per-user metric's value is its mean over users."""
    lists = lists.head(context.k)
    if not lists.lengths[context.data.test.users].any():
        raise InputError("no user has both a list and test ratings")
    measured = {metric.name: running.measure(metric, lists, context) for metric in metrics}
    return Evaluation(
        {name: float(np.nanmean(values)) for name, values in measured.items()},
        {name: values for name, values in measured.items() if isinstance(values, np.ndarray)},
    )
