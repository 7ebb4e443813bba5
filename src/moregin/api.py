"""Re-rank and evaluate your own lists. Each input is a pandas frame or the path of a table.

Ids are text, and come back as text. What is dropped or assumed is logged as a warning on the
`moregin` logger; what cannot be used raises `InputError`.
"""

import os
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import pandas as pd

from moregin import limits
from moregin.core import Dataset
from moregin.datasets.catalogue import ITEMS, catalogue_of
from moregin.datasets.lists import CANDIDATES, FINAL_LISTS, candidates_of, final_lists_of
from moregin.datasets.ratings import RATINGS, dataset_of
from moregin.errors import InputError, quoted
from moregin.files import cells
from moregin.files.columns import ROLES, ColumnNames, Layout, with_usual_id_names
from moregin.files.output import list_columns
from moregin.files.table import Table, read_table, table_of_frame
from moregin.metrics import evaluation
from moregin.rerank import RERANKERS
from moregin.settings import build
from moregin.targets import GroupTargets, targets_of

__all__ = ["InputError", "evaluate", "rerank"]

Source = pd.DataFrame | str | os.PathLike[str]


def rerank(
    train: Source,
    items: Source,
    candidates: Source,
    method: str = "Joint",
    k: int = 10,
    *,
    settings: Mapping[str, Any] | None = None,
    group_targets: GroupTargets = "training",
    category_counting: str = "first",
    columns: ColumnNames | None = None,
    separator: str = "|",
) -> pd.DataFrame:
    """Each user's final list, as rows of user, item, score and rank.

    `method` is OR, CL, PF, MOReGIn or Joint, and `settings` are its own. The frame's `attrs`
    hold what the method reports, such as Joint's objective, bound and misses.
    """
    by_lower = {name.lower(): reranker for name, reranker in RERANKERS.items()}
    if (reranker := by_lower.get(str(method).lower())) is None:
        raise InputError(f"method: {method!r} is not one of {quoted(RERANKERS)}")
    chosen, names = build(reranker.settings, settings or {}), _checked(k, columns)
    table = _table(candidates, "candidates", CANDIDATES, with_usual_id_names(names))
    dataset = _dataset(train, None, items, table, names, separator)
    targets = targets_of(dataset, group_targets, category_counting)
    result = reranker.rerank(candidates_of(table, dataset), targets, int(k), chosen)
    frame = pd.DataFrame(list_columns(dataset, result.lists, result.columns))
    frame.attrs.update(result.facts)
    return frame


def evaluate(
    train: Source,
    test: Source,
    items: Source,
    lists: Source,
    k: int = 10,
    *,
    order: str = "auto",
    group_targets: GroupTargets = "training",
    category_counting: str = "first",
    columns: ColumnNames | None = None,
    separator: str = "|",
) -> pd.DataFrame:
    """The six metrics of each user's first k items, as rows of metric and value.

    Lists are ranked by their `rank` column, else by `score`; with `order="file"`, as they stand.
    """
    names = _checked(k, columns)
    table = _table(lists, "lists", FINAL_LISTS, with_usual_id_names(names))
    dataset = _dataset(train, test, items, table, names, separator)
    targets = targets_of(dataset, group_targets, category_counting)
    found = evaluation.evaluate(
        dataset.test, targets, final_lists_of(table, dataset, int(k), order), int(k)
    )
    return pd.DataFrame({"metric": list(found.metrics), "value": list(found.metrics.values())})


def _checked(k: object, columns: ColumnNames | None) -> ColumnNames:
    if not isinstance(k, Integral) or not 1 <= int(k) <= limits.K:
        raise InputError(f"k: {k!r} is not a whole number from 1 to {limits.K}")
    if unknown := [role for role in columns or {} if role not in ROLES]:
        raise InputError(f"columns: {quoted(unknown)} is not one of {quoted(ROLES)}")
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
    listed: Table,
    names: ColumnNames,
    separator: str,
) -> Dataset:
    return dataset_of(
        catalogue_of(_table(items, "items", ITEMS, names), separator),
        _table(train, "train", RATINGS, names),
        None if test is None else _table(test, "test", RATINGS, names),
        cells.ids(listed, "user").values,
        names,
    )
