"""The settings of a training, which a grid search may choose."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from moregin.components import Context, Metric, running
from moregin.components.loading import Instance
from moregin.core.types import Lists
from moregin.files.atomic import read_json

log = logging.getLogger(__name__)

Trial = tuple[Mapping[str, Any], Lists]  # What is recorded of a point, and its validation lists.


def settled(training: Mapping[str, Any], choice: Sequence[str]) -> dict[str, Any]:
    """Return the job's model, seed and top_n, with the grid's winner where there was a search."""
    if not choice:
        return {**training, "grid": None}
    # The winner is taken by its name, since JSON would turn the keys of a setting into text.
    grid = read_json(choice[0])
    return {**training, "settings": training["points"][grid["chosen_trial"]], "grid": grid}


def choose(
    trials: Iterable[Trial], metric: Instance[Metric], validation: Context
) -> dict[str, Any]:
    """Choose the trial that is best by a metric, or of equals the first."""
    validation = replace(validation, data=validation.data.for_trials())
    if not len(validation.data.test):
        rows = [dict(about) for about, _ in trials]
        best = rows[0]
        log.warning(
            f"No user has ratings to spare for validation, so the first of {len(rows)} settings is "
            f"used: {best['settings']}"
        )
    else:
        rows = [
            {
                **about,
                metric.name: float(
                    np.nanmean(running.measure(metric, lists.head(validation.k), validation))
                ),
            }
            for about, lists in trials
        ]
        best = (max if metric.component.better == "higher" else min)(
            rows, key=lambda row: row[metric.name]
        )
        log.info(
            f"Chose {best['settings']} of {len(rows)} trials, with validation {metric.name} "
            f"{best[metric.name]:.4f}"
        )
    return {"chosen": best["settings"], "chosen_trial": best["trial"], "trials": rows}
