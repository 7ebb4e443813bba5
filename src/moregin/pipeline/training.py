"""This module settles a training job's settings, which a grid search may choose."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from moregin.files.atomic import read_json

log = logging.getLogger(__name__)


def settled(training: Mapping[str, Any], choice: Sequence[str]) -> dict[str, Any]:
    """Return the job's model, seed and top_n, with the grid's winner where there was a search."""
    if not choice:
        return {**training, "grid": None}
    # The winner is taken by its name, since JSON would turn the keys of a setting into text.
    grid = read_json(choice[0])
    return {**training, "settings": training["points"][grid["chosen_trial"]], "grid": grid}


def choose(trials: Sequence[Mapping[str, Any]], metric: str) -> dict[str, Any]:
    """Choose the trial with the highest value of a metric, or of equals the first."""
    best = max(trials, key=lambda trial: trial[metric])
    log.info(
        f"Chose {best['settings']} of {len(trials)} trials, with validation {metric} "
        f"{best[metric]:.4f}"
    )
    return {"chosen": best["settings"], "chosen_trial": best["trial"], "trials": list(trials)}
