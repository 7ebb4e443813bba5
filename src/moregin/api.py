"""Train, re-rank and evaluate without the workflow. Each input is a pandas frame or a table's path.

A model, a re-ranker or a metric is a built-in name, `FILE.py:NAME`, `MODULE:NAME`, or your own
function. Ids are text, and come back as text. What is dropped or assumed is logged as a warning on
the `moregin` logger, and what cannot be used raises `InputError`. The optional `users` table has
a `user` column, and any others as the users' attributes. `fairness` is a list of entries, as in the
config; see docs/fairness.md. `encoding`, and the further keywords `delimiter`, `quote`, `header`,
`sheet`, `decimal`, `time_format` and `trust`, say how a file is read; see docs/formats.md.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from moregin import limits
from moregin.arguments import Reader, Source, whole
from moregin.components import Context, Metric, Model, Reranker, builtin, running
from moregin.components.cutoffs import split_cutoff
from moregin.components.loading import Instance
from moregin.components.lookup import Use, instance_of, name_of, named_metric
from moregin.components.needs import needed_columns
from moregin.components.settings import validated
from moregin.core import Lists
from moregin.datasets.label_warnings import warn_if_one_label_counts, warn_of_attributes
from moregin.datasets.lists import CANDIDATES, FINAL_LISTS, candidates_of, final_lists_of
from moregin.errors import InputError, KeyedError, unknown
from moregin.fairness import GroupTargets
from moregin.files.columns import ColumnNames
from moregin.files.destination import checked_destination
from moregin.files.output import list_columns
from moregin.metrics import accuracy, evaluation, health
from moregin.metrics.disparity import entry_metrics
from moregin.metrics.user_groups import by_user_group, groupings_of
from moregin.serving.fitted import Fitted, load
from moregin.serving.known import Known
from moregin.targets import targets_of

__all__ = ["Fitted", "InputError", "evaluate", "fit", "load", "recommend", "rerank", "write"]

Fairness = Sequence[Mapping[str, Any]] | None
Encoding = str | Mapping[str, str]


def recommend(
    train: Source,
    items: Source,
    model: Use,
    top_n: int = 1000,
    *,
    users: Source | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 42,
    columns: ColumnNames | None = None,
    separator: str = "|",
    missing_labels: Mapping[str, Sequence[str]] | None = None,
    encoding: Encoding = "utf-8",
    **reading: Any,
) -> pd.DataFrame:
    """Train a model, and return each user's candidates as rows of user, item, score and rank."""
    instance = instance_of(Model, model, settings)
    reader = Reader.of(columns, separator, missing_labels, {"encoding": encoding, **reading})
    top_n, seed = whole("top_n", top_n, 1, limits.TOP_N), whole("seed", seed, 0, limits.SEED)
    dataset = reader.dataset(train, None, items, users, None, needed_columns([instance]))
    return pd.DataFrame(
        list_columns(dataset, running.recommend(instance, dataset, seed, top_n), {})
    )


def rerank(
    train: Source,
    items: Source,
    candidates: Source,
    method: Use = builtin.DEFAULT_RERANKER,
    k: int = 10,
    users: Source | None = None,
    fairness: Fairness = None,
    *,
    settings: Mapping[str, Any] | None = None,
    seed: int = 42,
    group_targets: GroupTargets = "training",
    category_counting: str = "first",
    columns: ColumnNames | None = None,
    separator: str = "|",
    missing_labels: Mapping[str, Sequence[str]] | None = None,
    encoding: Encoding = "utf-8",
    **reading: Any,
) -> pd.DataFrame:
    """Return each user's final list, as rows of user, item, score and rank.

    `settings` are the method's own, and `seed` goes to a method that takes one. The frame's `attrs`
    hold what the method reports, such as an objective and its bound.
    """
    instance, context, ranked = _prepared(
        train,
        items,
        candidates,
        method,
        k,
        users,
        fairness,
        settings=settings,
        seed=seed,
        group_targets=group_targets,
        category_counting=category_counting,
        columns=columns,
        separator=separator,
        missing_labels=missing_labels,
        encoding=encoding,
        **reading,
    )
    result = running.rerank(instance, ranked, context)
    frame = pd.DataFrame(list_columns(context.data, result.lists, result.columns))
    frame.attrs.update(result.facts)
    return frame


def fit(
    train: Source,
    items: Source,
    candidates: Source,
    method: Use = builtin.DEFAULT_RERANKER,
    k: int = 10,
    users: Source | None = None,
    fairness: Fairness = None,
    **options: Any,
) -> Fitted:
    """Fit a re-ranker on a sample of users' candidates, to make further lists one at a time.

    The arguments are those of `rerank`. docs/serving.md describes the result.
    """
    instance, context, ranked = _prepared(
        train, items, candidates, method, k, users, fairness, is_sample=True, **options
    )
    online = running.fit(instance, ranked, context)
    return Fitted(online, Known.of(context.data))


def evaluate(
    train: Source,
    test: Source,
    items: Source,
    lists: Source,
    k: int = 10,
    metrics: Use | Iterable[Use] | Mapping[str, Use] | None = None,
    users: Source | None = None,
    fairness: Fairness = None,
    *,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    seed: int = 42,
    order: str = "auto",
    relevant_from: float | None = None,
    group_targets: GroupTargets = "training",
    category_counting: str = "first",
    columns: ColumnNames | None = None,
    separator: str = "|",
    missing_labels: Mapping[str, Sequence[str]] | None = None,
    encoding: Encoding = "utf-8",
    **reading: Any,
) -> pd.DataFrame:
    """Measure each user's first k items, and return rows of metric and value.

    The six standard metrics come first, then `metrics`, which a mapping may give names, and then
    those of `fairness`. `settings` holds each metric's settings under its name. Lists are ranked by
    their `rank` column, else by `score`; with `order="file"`, as they stand. A test rating is a hit
    if it is above 0, and at least `relevant_from`. A name such as `recall@20` measures that many
    items in place of k.

    With `users` or an entry's `within`, the frame's `attrs["user_groups"]` lists the means of the
    per-user metrics in each group of users, and the gaps between groups.
    """
    threshold = validated(accuracy.Settings, {"relevant_from": relevant_from})["relevant_from"]
    named = _named(metrics)
    instances = [
        evaluation.with_threshold(metric, threshold) for metric in _metrics(named, settings or {})
    ]
    asked_for = [metric for metric in instances if metric.name in dict(named)]
    needed = needed_columns(asked_for, fairness, group_targets)
    reader = Reader.of(columns, separator, missing_labels, {"encoding": encoding, **reading})
    k, seed = whole("k", k, 1, limits.K), whole("seed", seed, 0, limits.SEED)
    table = reader.table(lists, "lists", FINAL_LISTS)
    dataset = reader.dataset(train, test, items, users, table, needed)
    targets = targets_of(dataset, group_targets, category_counting, fairness)
    context = Context(dataset, targets, k, seed)
    instances += entry_metrics(fairness, group_targets)
    longest_cutoff = evaluation.cutoffs_of(instances, k)[-1]
    ranked = final_lists_of(table, dataset, longest_cutoff, order)
    warn_if_one_label_counts(dataset, category_counting, ranked.items)
    warn_of_attributes(targets.fairness, separator)
    evaluation.warn_of_left_out(instances, context)
    health.warn_of_test_ratings(dataset.test, threshold)
    health.warn_of_short_lists(ranked, k, longest_cutoff)
    found = evaluation.evaluate(instances, ranked, context)
    frame = pd.DataFrame({"metric": list(found.metrics), "value": list(found.metrics.values())})
    if users is not None or any(entry.within for entry in targets.entries):
        frame.attrs["user_groups"] = by_user_group(groupings_of(context), found.per_user)
    return frame


def write(
    lists: pd.DataFrame,
    path: str | os.PathLike[str],
    format: str | None = None,
    run_name: str = "moregin",
) -> None:
    """Write the result of `rerank` or `recommend` as `tsv`, `csv`, `parquet` or a `trec` run.

    Without `format`, the path's ending decides. `run_name` is the last field of a TREC run.
    """
    checked_destination(os.fspath(path), [], format).write(lists, run_name)


def _prepared(
    train: Source,
    items: Source,
    candidates: Source,
    method: Use,
    k: int,
    users: Source | None = None,
    fairness: Fairness = None,
    *,
    settings: Mapping[str, Any] | None = None,
    seed: int = 42,
    group_targets: GroupTargets = "training",
    category_counting: str = "first",
    columns: ColumnNames | None = None,
    separator: str = "|",
    missing_labels: Mapping[str, Sequence[str]] | None = None,
    is_sample: bool = False,
    **reading: Any,
) -> tuple[Instance[Reranker], Context, Lists]:
    """Check the arguments of `rerank`, and return the re-ranker, its context and the candidates."""
    instance = instance_of(Reranker, method, settings)
    reader = Reader.of(columns, separator, missing_labels, reading)
    k, seed = whole("k", k, 1, limits.K), whole("seed", seed, 0, limits.SEED)
    needed = needed_columns([instance], fairness, group_targets)
    table = reader.table(candidates, "candidates", CANDIDATES)
    dataset = reader.dataset(train, None, items, users, table, needed)
    targets = targets_of(dataset, group_targets, category_counting, fairness)
    ranked = candidates_of(table, dataset, is_sample=is_sample)
    warn_if_one_label_counts(dataset, category_counting, ranked.items, roles=needed)
    warn_of_attributes(targets.fairness, separator)
    return instance, Context(dataset, targets, k, seed), ranked


def _named(given: Any) -> list[tuple[str, Use]]:
    if isinstance(given, Mapping):
        return list(given.items())
    alone = isinstance(given, str) or callable(given)
    return [(name_of(Metric, use), use) for use in ([given] if alone else given or [])]


def _metrics(
    named: list[tuple[str, Use]], settings: Mapping[str, Mapping[str, Any]]
) -> list[Instance[Metric]]:
    uses: dict[str, Use] = {name: name for name in builtin.STANDARD_METRICS}
    for name, use in named:
        if uses.setdefault(name, use) != use and str(use).lower() != name.lower():
            raise InputError(f"metrics: two are called {name!r}; give one another name")
    for name in settings.keys() - uses.keys() - {split_cutoff(name)[0] for name in uses}:
        raise KeyedError(["settings"], unknown("metric", name, uses))
    return [named_metric(name, use, settings) for name, use in uses.items()]
