"""This module measures one set of lists by several metrics. docs/method.md defines them."""

import inspect
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from moregin.components import Context, Metric, running
from moregin.components.loading import Instance
from moregin.core import LABEL_ROLES, Array, Lists
from moregin.errors import InputError, quoted

log = logging.getLogger(__name__)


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
    """Measure each user's first k items. A per-user metric's value is its mean over users.

    A metric is left out if it needs groups or categories, and the items have none.
    """
    lists = lists.head(context.k)
    if not lists.lengths[context.data.test.users].any():
        raise InputError("no user has both a list and test ratings")
    measured = {
        metric.name: running.measure(metric, lists, context)
        for metric in metrics
        if not _lacks(metric, context)
    }
    return Evaluation(
        {name: float(np.nanmean(values)) for name, values in measured.items()},
        {name: values for name, values in measured.items() if isinstance(values, np.ndarray)},
    )


def warn_of_left_out(metrics: Sequence[Instance[Metric]], context: Context) -> None:
    """Say which metrics `evaluate` leaves out, and how to get them."""
    for role in LABEL_ROLES:
        if names := [metric.name for metric in metrics if role in _lacks(metric, context)]:
            log.warning(
                f"The items have no column {role!r}, so {quoted(names)} are left out. If they have "
                f"{role} under another header, name it under `columns` or with --column"
            )


def _lacks(metric: Instance[Metric], context: Context) -> set[str]:
    return {*LABEL_ROLES}.intersection(metric.needs(context.targets.entries)) - {
        *context.data.labels
    }
