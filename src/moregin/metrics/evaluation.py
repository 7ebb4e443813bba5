"""One set of lists, measured by several metrics. docs/metrics.md lists them."""

import inspect
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from moregin.components import Context, Metric, running
from moregin.components.loading import Instance
from moregin.core.errors import InputError, quoted
from moregin.core.notes import NONE, warn
from moregin.core.types import LABEL_ROLES, Array, Lists

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    """Each metric's value, and each user's value for the metrics that have one."""

    metrics: dict[str, float]
    per_user: dict[str, Array]  # NaN marks a user who is not measured.


def with_threshold(metric: Instance[Metric], relevant_from: float | None) -> Instance[Metric]:
    """Give a dataset's `relevant_from` to a metric that has this setting, but no value for it."""
    setting = inspect.signature(metric.component.settings).parameters.get("relevant_from")
    if setting is None or metric.values.get(setting.name, setting.default) is not None:
        return metric
    return replace(metric, values={**metric.values, setting.name: relevant_from})


def evaluate(metrics: Sequence[Instance[Metric]], lists: Lists, context: Context) -> Evaluation:
    """Measure each user's first k items, or as many as a metric's own cut-off says.

    A per-user metric's value is its mean over users. A metric is left out if it needs groups or
    categories, and the items have none.
    """
    _refuse_cutoffs_beyond(lists, metrics, context.k)
    cut = {k: (lists.head(k), replace(context, k=k)) for k in distinct_cutoffs(metrics, context.k)}
    measured = {
        metric.name: running.measure(metric, *cut[metric.cutoff or context.k])
        for metric in metrics
        if not _lacks(metric, context)
    }
    return Evaluation(
        {name: float(np.nanmean(values)) for name, values in measured.items()},
        {name: values for name, values in measured.items() if isinstance(values, np.ndarray)},
    )


def distinct_cutoffs(metrics: Sequence[Instance[Metric]], k: int) -> list[int]:
    """Return k and the metrics' own cut-offs, in ascending order."""
    return sorted({k, *(metric.cutoff for metric in metrics if metric.cutoff)})


def _refuse_cutoffs_beyond(lists: Lists, metrics: Sequence[Instance[Metric]], k: int) -> None:
    """Refuse a cut-off above k that no list reaches, since its name would promise longer lists."""
    longest = int(lists.ranks.max(initial=-1)) + 1
    for metric in metrics:
        if metric.cutoff and metric.cutoff > max(k, longest):
            raise InputError(
                f"metrics: {metric.name!r} needs lists of {metric.cutoff:,} items, but the longest "
                f"has {longest:,}. Give longer lists, or lower the cut-off"
            )


def warn_of_left_out(metrics: Sequence[Instance[Metric]], context: Context) -> None:
    """Say which metrics `evaluate` leaves out, and how to get them."""
    for role in LABEL_ROLES:
        if names := [metric.name for metric in metrics if role in _lacks(metric, context)]:
            warn(
                log,
                f"The items have no column {role!r}, so {quoted(names)} are left out. If they have "
                f"{role} under another header, name it under `columns` or with --column",
                NONE,
            )


def _lacks(metric: Instance[Metric], context: Context) -> set[str]:
    absent = set(LABEL_ROLES) - context.data.labels.keys()
    return absent.intersection(metric.needs(context.targets.entries))
