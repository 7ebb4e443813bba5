"""Calls of components, with the test set withheld and the result checked."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from moregin.components import aims, checks
from moregin.components.kinds import Context, Metric, Model, Reranker, Reranking
from moregin.components.loading import Instance
from moregin.core.attributes import ACTIVITY, POPULARITY
from moregin.core.errors import InputError, quoted
from moregin.core.notes import warn
from moregin.core.outline import Outline
from moregin.core.types import Array, Dataset, Lists, ranks_in_rows

log = logging.getLogger(__name__)


def recommend(
    model: Instance[Model], dataset: Dataset, seed: int, top_n: int, threads: int = 1
) -> Lists:
    """Train a model, and return each user's best `top_n` candidates."""
    data = dataset.without_test()
    if model.component.recommend is None:
        raise InputError(f"only Elliot can train {model}")
    with _calling(model, data):
        depth = dataset.depth_for(top_n)
        lists = model.component.recommend(data, model.settings, seed, depth, threads)
        checks.check_candidates(lists, data)
    rated = np.bincount(data.train.users, minlength=lists.n_users)
    listable = data.needs_candidates() & (rated < np.count_nonzero(np.bincount(data.train.items)))
    if missing := int((listable & (lists.lengths == 0)).sum()):
        warn(
            log,
            f"{missing:,} users get no candidates from {model}, and so count as misses",
            missing / len(dataset.user_ids),
        )
    return dataset.eligible(lists).head(top_n)


def recommend_at_each_epoch(
    model: Instance[Model], dataset: Dataset, seed: int, top_n: int
) -> list[Lists]:
    """Train a model that has epochs once, and return its candidates after each."""
    assert model.component.each_epoch
    return _several(model, model.component.each_epoch, dataset, seed, top_n, 1)


def try_points(
    points: Sequence[Instance[Model]], dataset: Dataset, seed: int, top_n: int, threads: int = 1
) -> list[tuple[Instance[Model], Lists]]:
    """Train once for points that differ only in the swept setting, and return each one's candidates.

    A point that needs a column which the data lacks is left out, unless all do.
    """
    points = [point for point in points if not _missing(point, dataset)] or points
    first, dataset = points[0], dataset.for_trials()
    swept, sweep = first.component.swept, first.component.sweep
    if not (swept and sweep):
        return [(first, recommend(first, dataset, seed, top_n, threads))]
    values = [point.values[swept] for point in points]
    candidates = _several(first, sweep, dataset, seed, top_n, threads, values)
    return list(zip(points, candidates, strict=True))


def _several(
    model: Instance[Model],
    train: Callable[..., list[Lists]],
    dataset: Dataset,
    seed: int,
    top_n: int,
    *more: Any,
) -> list[Lists]:
    data = dataset.without_test()
    with _calling(model, data):
        candidates = train(data, model.settings, seed, dataset.depth_for(top_n), *more)
        for lists in candidates:
            checks.check_candidates(lists, data)
    return [dataset.eligible(lists).head(top_n) for lists in candidates]


def rerank(reranker: Instance[Reranker], candidates: Lists, context: Context) -> Reranking:
    """Return each user's final list, of at most k of their candidates."""
    context = replace(context, data=context.data.without_test())
    with _calling(reranker, context.data, context.targets.entries):
        result = reranker.component.rerank(candidates, context, reranker.settings)
        return _checked(reranker, result, candidates, context)


def sweep(
    reranker: Instance[Reranker], candidates: Lists, context: Context, weights: Sequence[float]
) -> Iterator[Reranking]:
    """Yield the final lists at each value of the re-ranker's swept setting."""
    component, context = reranker.component, replace(context, data=context.data.without_test())
    if component.sweep is None:
        for weight in weights:
            values = {**reranker.values, str(component.swept): weight}
            yield rerank(replace(reranker, values=values), candidates, context)
        return
    with _calling(reranker, context.data, context.targets.entries):
        for result in component.sweep(candidates, context, reranker.settings, weights):
            yield _checked(reranker, result, candidates, context)


def fit(reranker: Instance[Reranker], candidates: Lists, context: Context) -> Any:
    """Fit a re-ranker on a sample of users' candidates, so that it can make lists one by one."""
    if reranker.component.fit is None:
        raise InputError(f"{reranker} cannot make lists one by one, so it cannot be fitted")
    context = replace(context, data=context.data.without_test())
    with _calling(reranker, context.data, context.targets.entries):
        fitted, result = reranker.component.fit(candidates, context, reranker.settings)
        _checked(reranker, result, candidates, context)  # Warns of what the sample misses.
    return fitted


def _checked(
    reranker: Instance[Reranker], result: Reranking, candidates: Lists, context: Context
) -> Reranking:
    """Check the lists, cut them to k, and add the recount of the re-ranker's aims to its facts."""
    lists, k = checks.checked_final_lists(result.lists, candidates, context.data), context.k
    too_short = lists.lengths < np.minimum(candidates.lengths, k)
    if missing := int((too_short & (lists.lengths == 0)).sum()):
        warn(
            log,
            f"{missing:,} of {np.count_nonzero(candidates.lengths):,} users get no list from "
            f"{reranker}, which counts as the worst list",
            missing / lists.n_users,
        )
    if short := int((too_short & (lists.lengths > 0)).sum()):
        warn(
            log,
            f"{short:,} users get fewer than {k} items from {reranker}, though they have more candidates",
            short / lists.n_users,
        )
    kept = ranks_in_rows(lists.offsets) < k
    columns = {name: column[kept] for name, column in result.columns.items()}
    result = replace(result, lists=lists.head(k), columns=columns)
    return replace(result, facts=result.facts | aims.recount(reranker.name, result, context))


def measure(metric: Instance[Metric], lists: Lists, context: Context) -> float | Array:
    """Return a metric's value, or its value for each user."""
    with _calling(metric, context.data, context.targets.entries):
        measured = metric.component.measure(lists, context, metric.settings)
        checks.check_measurement(measured, context.data)
    return measured


def _columns(data: Dataset) -> list[str]:
    return list(dict.fromkeys([*Outline.of(data).column_names, POPULARITY, ACTIVITY]))


def _missing(instance: Instance[Any], data: Dataset, entries: Sequence[Any] = ()) -> list[str]:
    return [name for name in instance.needs(entries) if name not in _columns(data)]


@contextmanager
def _calling(instance: Instance[Any], data: Dataset, entries: Sequence[Any] = ()) -> Iterator[None]:
    if missing := _missing(instance, data, entries):
        raise InputError(
            f"{instance} needs the column {quoted(missing)}, but the data has only "
            f"{quoted(_columns(data), 30)}"
        )
    try:
        yield
    except checks.BadResult as fault:
        raise InputError(f"{instance} returned {fault}") from None
