"""Train, re-rank and evaluate without the workflow. Each input is a pandas frame or a table's path.

A model, a re-ranker or a metric is a built-in name, `FILE.py:NAME`, `MODULE:NAME`, or your own
function. Ids are text, and come back as text. What is dropped or assumed is logged as a warning on
the `moregin` logger, and what cannot be used raises `InputError`. The optional `users` table has
a `user` column, and any others as the users' attributes.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import pandas as pd

from moregin import limits
from moregin.components import Context, Metric, Model, Reranker, builtin, running
from moregin.components.loading import Instance
from moregin.components.lookup import Use, instance_of, name_of
from moregin.components.settings import validated
from moregin.core import Dataset
from moregin.datasets.catalogue import ITEMS, MissingLabels, catalogue_of
from moregin.datasets.label_warnings import warn_if_one_label_counts
from moregin.datasets.lists import CANDIDATES, FINAL_LISTS, candidates_of, final_lists_of
from moregin.datasets.ratings import RATINGS, dataset_of
from moregin.datasets.users import USERS, with_user_attributes
from moregin.errors import InputError, KeyedError, quoted, unknown
from moregin.fairness import GroupTargets
from moregin.files import cells
from moregin.files.columns import ROLES, ColumnNames, Layout, with_usual_id_names
from moregin.files.output import list_columns
from moregin.files.table import Table, read_table, table_of_frame
from moregin.metrics import accuracy, evaluation, health
from moregin.targets import targets_of

__all__ = ["InputError", "evaluate", "recommend", "rerank"]

Source = pd.DataFrame | str | os.PathLike[str]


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
) -> pd.DataFrame:
    """Train a model, and return each user's candidates as rows of user, item, score and rank."""
    instance, names = instance_of(Model, model, settings), _checked_columns(columns)
    top_n, seed = _whole("top_n", top_n, 1, limits.TOP_N), _whole("seed", seed, 0, limits.SEED)
    dataset = _dataset(train, None, items, users, None, names, separator, missing_labels)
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
    *,
    settings: Mapping[str, Any] | None = None,
    seed: int = 42,
    group_targets: GroupTargets = "training",
    category_counting: str = "first",
    columns: ColumnNames | None = None,
    separator: str = "|",
    missing_labels: Mapping[str, Sequence[str]] | None = None,
) -> pd.DataFrame:
    """Return each user's final list, as rows of user, item, score and rank.

    `settings` are the method's own, and `seed` goes to a method that takes one. The frame's `attrs`
    hold what the method reports, such as an objective and its bound.
    """
    instance, names = instance_of(Reranker, method, settings), _checked_columns(columns)
    k, seed = _whole("k", k, 1, limits.K), _whole("seed", seed, 0, limits.SEED)
    table = _table(candidates, "candidates", CANDIDATES, with_usual_id_names(names))
    dataset = _dataset(train, None, items, users, table, names, separator, missing_labels)
    context = Context(dataset, targets_of(dataset, group_targets, category_counting), k, seed)
    ranked = candidates_of(table, dataset)
    warn_if_one_label_counts(dataset, category_counting, ranked.items)
    result = running.rerank(instance, ranked, context)
    frame = pd.DataFrame(list_columns(dataset, result.lists, result.columns))
    frame.attrs.update(result.facts)
    return frame


def evaluate(
    train: Source,
    test: Source,
    items: Source,
    lists: Source,
    k: int = 10,
    metrics: Use | Iterable[Use] | Mapping[str, Use] | None = None,
    users: Source | None = None,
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
) -> pd.DataFrame:
    """Measure each user's first k items, and return rows of metric and value.

    The six standard metrics come first, and then `metrics`, which a mapping may give names.
    `settings` holds each metric's settings under its name. Lists are ranked by their `rank`
    column, else by `score`; with `order="file"`, as they stand. A test rating is a hit if it is
    above 0, and at least `relevant_from`.
    """
    threshold = validated(accuracy.Settings, {"relevant_from": relevant_from})["relevant_from"]
    instances = [
        evaluation.with_threshold(metric, threshold) for metric in _metrics(metrics, settings or {})
    ]
    names = _checked_columns(columns)
    k, seed = _whole("k", k, 1, limits.K), _whole("seed", seed, 0, limits.SEED)
    table = _table(lists, "lists", FINAL_LISTS, with_usual_id_names(names))
    dataset = _dataset(train, test, items, users, table, names, separator, missing_labels)
    context = Context(dataset, targets_of(dataset, group_targets, category_counting), k, seed)
    ranked = final_lists_of(table, dataset, k, order)
    warn_if_one_label_counts(dataset, category_counting, ranked.items)
    health.warn_of_test_ratings(dataset.test, threshold)
    health.warn_of_short_lists(ranked, k)
    found = evaluation.evaluate(instances, ranked, context)
    return pd.DataFrame({"metric": list(found.metrics), "value": list(found.metrics.values())})


def _metrics(given: Any, settings: Mapping[str, Mapping[str, Any]]) -> list[Instance[Metric]]:
    if isinstance(given, Mapping):
        named = list(given.items())
    else:
        alone = isinstance(given, str) or callable(given)
        named = [(name_of(Metric, use), use) for use in ([given] if alone else given or [])]
    uses: dict[str, Use] = {name: name for name in builtin.STANDARD_METRICS}
    for name, use in named:
        if uses.setdefault(name, use) != use and str(use).lower() != name.lower():
            raise InputError(f"metrics: two are called {name!r}; give one another name")
    for name in settings.keys() - uses.keys():
        raise KeyedError(["settings"], unknown("metric", name, uses))
    return [
        replace(instance_of(Metric, use, settings.get(name)), name=name)
        for name, use in uses.items()
    ]


def _whole(name: str, given: object, low: int, high: int) -> int:
    if not isinstance(given, Integral) or not low <= int(given) <= high:
        raise InputError(f"{name}: {given!r} is not a whole number from {low} to {high}")
    return int(given)


def _checked_columns(columns: ColumnNames | None) -> ColumnNames:
    if strangers := [role for role in columns or {} if role not in ROLES]:
        raise InputError(f"columns: {quoted(strangers)} is not one of {quoted(ROLES)}")
    for role, name in (columns or {}).items():
        several = isinstance(name, list | tuple) and all(isinstance(one, str) for one in name)
        if not (name is None or isinstance(name, str) or several):
            raise InputError(f"columns: {role} needs a column's name as text, not {name!r}")
    return columns or {}


def _table(source: Source, name: str, layout: Layout, names: ColumnNames) -> Table:
    if isinstance(source, str | os.PathLike):
        return read_table(source, layout, names)
    return table_of_frame(source, name, layout, names)


def _dataset(
    train: Source,
    test: Source | None,
    items: Source,
    users: Source | None,
    listed: Table | None,
    names: ColumnNames,
    separator: str,
    missing_labels: Mapping[str, Sequence[str]] | None,
) -> Dataset:
    try:
        missing = validated(MissingLabels, missing_labels or {})
    except KeyedError as error:
        raise KeyedError(["missing_labels", *error.keys], error.cause) from None
    dataset = dataset_of(
        catalogue_of(_table(items, "items", ITEMS, names), separator, missing),
        _table(train, "train", RATINGS, names),
        None if test is None else _table(test, "test", RATINGS, names),
        () if listed is None else cells.ids(listed, "user").values,
        names,
    )
    if users is None:
        return dataset
    return with_user_attributes(dataset, _table(users, "users", USERS, with_usual_id_names(names)))
