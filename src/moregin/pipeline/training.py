"""This module settles a training job's settings, which a grid search may choose."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from moregin.files.atomic import read_json

log = logging.getLogger(__name__)


def settled(training: Mapping[str, Any], choice: Sequence[str]) -> dict[str, Any]:
    """Return the job's model, seed and top_n, with the grid's winner where there was a search."""
    grid = read_json(choice[0]) if choice else None
    return {**training, "settings": grid["chosen"] if grid else training["settings"], "grid": grid}


def choose(trials: Sequence[Mapping[str, Any]], metric: str) -> dict[str, Any]:
    """Choose the trial with the highest value of a metric, or of equals the first."""
    best = max(trials, key=lambda trial: trial[metric])
    log.info(
        f"Chose {best['settings']} of {len(trials)} trials, with validation {metric} "
        f"{best[metric]:.4f}"
    )
    return {"chosen": best["settings"], "trials": list(trials)}
