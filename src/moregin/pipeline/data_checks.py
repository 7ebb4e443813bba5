"""This module compares a config with the columns and labels of its data, before any job runs."""

import os
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path

from moregin.core import LABEL_ROLES
from moregin.datasets.sources import SOURCES
from moregin.errors import InputError, KeyedError
from moregin.fairness import check_names
from moregin.outline import Outline
from moregin.pipeline.config_files import locate
from moregin.pipeline.experiment import Experiment
from moregin.pipeline.job_logs import without_warnings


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
        if placed.keys[0] in from_command_line:
            raise InputError(f"--config: {placed}") from None
        raise locate(placed, list(map(Path, config_files))) from None


def _check(dataset: Experiment) -> None:
    source, needed_by = SOURCES[dataset.source], dataset.needed_by
    for role in LABEL_ROLES:
        if role in needed_by and not dataset.columns.get(role, role):
            raise KeyedError(["columns", role], f"there is none, but {needed_by[role]} needs it")
    if source.check_columns:
        source.check_columns(dataset.keys, dataset.columns, needed_by)
    if source.outline and (dataset.fairness or isinstance(dataset.group_targets, Mapping)):
        outline = source.outline(dataset.keys, dataset.columns, needed_by)
        if dataset.min_ratings or dataset.max_items:
            # Which labels the filter leaves is known only when the data is joined.
            outline = Outline(dict.fromkeys(outline.items), dict.fromkeys(outline.users))
        check_names(outline, dataset.fairness, dataset.group_targets)
