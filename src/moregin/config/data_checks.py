"""Checks of a config against the columns and labels of its data, before any job runs."""

import os
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from moregin.components.needs import needed_columns
from moregin.config.experiment import Experiment
from moregin.config.places import locate
from moregin.core.attributes import ACTIVITY, POPULARITY
from moregin.core.errors import KeyedError, quoted, without_warnings
from moregin.core.fairness import check_names
from moregin.core.types import LABEL_ROLES
from moregin.datasets.sources import SOURCES


def check_against_data(
    datasets: Iterable[Experiment],
    config_files: Sequence[os.PathLike[str] | str] = (),
    from_command_line: Container[str] = (),
) -> None:
    """Refuse a needed column that is absent, and a column or label that the config misnames."""
    try:
        with without_warnings():  # The jobs that read the same files give them.
            for dataset in datasets:
                _check(dataset)
    except KeyedError as error:
        key, *inner = error.keys
        cause = f"{error.cause} (in the dataset {dataset.name})"
        placed = KeyedError([*dataset.places[key], *inner], cause)
        raise locate(placed, list(map(Path, config_files)), from_command_line) from None


def with_curves_needs(dataset: Experiment) -> Experiment:
    """Add the columns that the `sweep` target needs, whose re-ranker may not be in `rerankers`."""
    swept = needed_columns((points[0] for points in dataset.curves.values()), dataset.fairness)
    return replace(dataset, needed_by=swept | dataset.needed_by)


def _check(dataset: Experiment) -> None:
    source, needed_by = SOURCES[dataset.source], dataset.needed_by
    for role in LABEL_ROLES:
        if role in needed_by and not dataset.columns.get(role, role):
            raise KeyedError(["columns", role], f"there is none, but {needed_by[role]} needs it")
    if source.check_columns:
        source.check_columns(dataset.keys, dataset.columns, needed_by)
    others = [name for name in needed_by if name not in (*LABEL_ROLES, POPULARITY, ACTIVITY)]
    names_labels = dataset.fairness or isinstance(dataset.group_targets, Mapping)
    if not source.outline or not (others or names_labels):
        return
    outline = source.outline(dataset.keys, dataset.columns, needed_by)
    if dataset.min_ratings or dataset.max_items:
        # Which labels the filter leaves is known only when the data is joined.
        items, users = dict.fromkeys(outline.items), dict.fromkeys(outline.users)
        outline = replace(outline, items=items, users=users)
    check_names(outline, dataset.fairness, dataset.group_targets)
    if missing := [name for name in others if name not in outline.column_names]:
        cause = f"{needed_by[missing[0]]} needs the column {missing[0]!r}, but the data has only"
        raise KeyedError(["columns"], f"{cause} {quoted(outline.column_names, 30)}")
