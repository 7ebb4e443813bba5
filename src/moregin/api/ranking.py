"""Candidates from a model, and final lists from a re-ranker."""

import os
from collections.abc import Mapping
from typing import Any

import pandas as pd

from moregin.api.arguments import (
    Fairness,
    Items,
    Reader,
    Source,
    Task,
    component_name,
    reads_tables,
)
from moregin.components import Context, Metric, Model, Reranker, builtin, running
from moregin.components.aims import warn_of_ignored
from moregin.components.loading import Instance, sharing_work
from moregin.components.lookup import Use, resolve_grid, resolve_instance
from moregin.components.needs import needed_by_every_point, needed_columns
from moregin.config import protocols
from moregin.core import limits
from moregin.core.calls import known_keywords, path_text, require, whole
from moregin.core.errors import InputError, without_warnings
from moregin.core.fairness import GroupTargets
from moregin.core.targets import compute_targets
from moregin.core.types import Array, Dataset, Lists
from moregin.datasets import split
from moregin.datasets.lists import CANDIDATES, parse_candidates
from moregin.files.destination import checked_destination
from moregin.pipeline import training
from moregin.pipeline.validation import validation_split
from moregin.rerank.joint.serving.fitted import Fitted
from moregin.rerank.joint.serving.known import Known


@reads_tables
def recommend(
    train: Source,
    items: Items,
    model: Use,
    top_n: int = 1000,
    *,
    protocol: str = protocols.DEFAULT,
    users: Source | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 42,
    primary_metric: Use | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """Train a model, and return each user's candidates as rows of user, item, score and rank.

    A list among a built-in model's settings is a grid, which `primary_metric` chooses from on a
    part of `train`. The frame's `attrs["settings"]` holds the values that were used.
    """
    defaults = protocols.shipped_protocol(protocol)
    primary_metric = defaults["primary_metric"] if primary_metric is None else primary_metric
    component_name("model", Model, model)
    component_name("primary_metric", Metric, primary_metric)
    grid = resolve_grid(model, settings, defaults["settings"])
    metric = resolve_instance(Metric, primary_metric, {}, defaults["settings"])
    if not metric.component.better:
        raise InputError(f"primary_metric: {metric} does not declare which way is `better`")
    top_n, seed = whole("top_n", top_n, 1, limits.TOP_N), whole("seed", seed, 0, limits.SEED)
    reader = Reader(defaults, **reading)
    needed = needed_by_every_point(grid) | needed_columns([metric])
    dataset = reader.dataset({"train": train}, items, users, needed, is_split_again=len(grid) > 1)
    chosen = _tuned(grid, metric, dataset, seed, defaults) if len(grid) > 1 else grid[0]
    frame = _frame(reader, dataset, running.recommend(chosen, dataset, seed, top_n), {})
    frame.attrs["settings"] = dict(chosen.values)
    return frame


@reads_tables
def rerank(
    train: Source,
    items: Items,
    candidates: Source,
    method: Use = builtin.DEFAULT_RERANKER,
    k: int = 10,
    users: Source | None = None,
    fairness: Fairness = None,
    *,
    protocol: str = protocols.DEFAULT,
    settings: Mapping[str, Any] | None = None,
    seed: int = 42,
    group_targets: GroupTargets = "training",
    category_counting: str | None = None,
    profile_half_life: float | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """Return each user's final list, as rows of user, item, score and rank.

    `settings` are the method's own, and `seed` goes to a method that takes one. The frame's `attrs`
    hold what the method reports, such as an objective and its bound.
    """
    defaults = protocols.shipped_protocol(protocol)
    reranker, reader = _reranker(method, settings, defaults), Reader(defaults, **reading)
    task = Task.of(defaults, k, seed, fairness, group_targets, category_counting, profile_half_life)
    ranked, context = _prepared(reader, task, reranker, train, items, users, candidates)
    result = running.rerank(reranker, ranked, context)
    # The default entry is the paper's setting, in which the baselines are known to ignore it.
    if context.targets.fairness_is_stated:
        warn_of_ignored(reranker.name, result.facts)
    frame = _frame(reader, context.data, result.lists, result.columns)
    frame.attrs.update(result.facts)
    return frame


@reads_tables
def fit(
    train: Source,
    items: Items,
    candidates: Source,
    method: Use = builtin.DEFAULT_RERANKER,
    k: int = 10,
    users: Source | None = None,
    fairness: Fairness = None,
    *,
    protocol: str = protocols.DEFAULT,
    settings: Mapping[str, Any] | None = None,
    seed: int = 42,
    group_targets: GroupTargets = "training",
    category_counting: str | None = None,
    profile_half_life: float | None = None,
    **reading: Any,
) -> Fitted:
    """Fit a re-ranker on a sample of users' candidates, to make further lists one at a time.

    The arguments are those of `rerank`. docs/serving.md describes the result.
    """
    defaults = protocols.shipped_protocol(protocol)
    reranker, reader = _reranker(method, settings, defaults), Reader(defaults, **reading)
    task = Task.of(defaults, k, seed, fairness, group_targets, category_counting, profile_half_life)
    ranked, context = _prepared(
        reader, task, reranker, train, items, users, candidates, is_sample=True
    )
    return Fitted(running.fit(reranker, ranked, context), Known.of(context.data))


@known_keywords()
def write(
    lists: pd.DataFrame,
    path: str | os.PathLike[str],
    format: str | None = None,
    run_name: str = "moregin",
) -> None:
    """Write the result of `rerank` or `recommend` as `tsv`, `csv`, `parquet` or a `trec` run.

    Without `format`, the path's ending decides. `run_name` is the last field of a TREC run.
    """
    require("lists", lists, pd.DataFrame, "a pandas DataFrame")
    if lists.columns.empty or not lists.columns.is_unique:
        raise InputError("lists: it needs columns, each with a name of its own")
    require("format", format, str | None, "text")
    require("run_name", run_name, str, "text")
    checked_destination(path_text("path", path), [], format).write(lists, run_name)


def _reranker(
    method: Use, settings: Mapping[str, Any] | None, protocol: Mapping[str, Any]
) -> Instance[Reranker]:
    component_name("method", Reranker, method)
    return resolve_instance(Reranker, method, settings, protocol["settings"])


def _prepared(
    reader: Reader,
    task: Task,
    reranker: Instance[Reranker],
    train: Source,
    items: Items,
    users: Source | None,
    candidates: Source,
    is_sample: bool = False,
) -> tuple[Lists, Context]:
    needed, table = task.needed_by([reranker]), reader.table(candidates, "candidates", CANDIDATES)
    dataset = reader.dataset({"train": train}, items, users, needed, [table])
    ranked = parse_candidates(table, dataset, is_sample=is_sample)
    return ranked, task.context(dataset, [ranked], needed)


def _frame(
    reader: Reader, dataset: Dataset, lists: Lists, extra: Mapping[str, Array]
) -> pd.DataFrame:
    users = reader.ids("user", dataset.user_ids, lists.users)
    items = reader.ids("item", dataset.item_ids, lists.items)
    return pd.DataFrame(
        {"user": users, "item": items, "score": lists.scores, "rank": lists.ranks + 1, **extra}
    )


def _tuned(
    grid: list[Instance[Model]],
    metric: Instance[Metric],
    dataset: Dataset,
    seed: int,
    protocol: Mapping[str, Any],
) -> Instance[Model]:
    """Choose a point of a model's grid, as the workflow would on this training set."""
    k = metric.cutoff or protocol["k"]
    with without_warnings():  # The final training gives those that matter.
        data = validation_split(dataset, split.Settings(**protocol["split"]))
        tried = [
            pair
            for points in sharing_work(grid)
            for pair in running.try_points(points, data, seed, k)
        ]
    trials = [
        ({"trial": at, "settings": point.values}, lists) for at, (point, lists) in enumerate(tried)
    ]
    context = Context(
        data, compute_targets(data, category_counting=protocol["category_counting"]), k
    )
    return tried[training.choose(trials, metric, context)["chosen_trial"]][0]
