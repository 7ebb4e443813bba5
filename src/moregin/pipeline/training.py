"""A training job's settings, and the grid search that may choose them."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from moregin.core import Dataset, Lists
from moregin.files.atomic import read_json
from moregin.metrics.accuracy import ndcgs

log = logging.getLogger(__name__)


def settled(training: Mapping[str, Any], choice: Sequence[str]) -> dict[str, Any]:
    """The job's settings, seed and top_n, with the grid's winner where there was a search."""
    grid = read_json(choice[0]) if choice else None
    return {**training, "settings": grid["chosen"] if grid else training["settings"], "grid": grid}


def choose(
    validation: Dataset, trials: Sequence[tuple[dict[str, Any], Lists]], k: int
) -> dict[str, Any]:
    """By the usual nDCG on the validation set; of equals, the first."""
    scores = [float(np.nanmean(ndcgs(validation.test, lists.head(k), k)[1])) for _, lists in trials]
    chosen = trials[int(np.argmax(scores))][0]
    log.info(f"Chose {chosen} of {len(trials)} trials, with validation nDCG {max(scores):.4f}")
    tried = [
        {"settings": trial[0], "ndcg": score} for trial, score in zip(trials, scores, strict=True)
    ]
    return {"chosen": chosen, "trials": tried}
