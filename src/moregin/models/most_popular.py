"""MostPop scores an item by its number of training ratings, the same for every user."""

from collections.abc import Iterator

import numpy as np

from moregin.components.kinds import NoSettings
from moregin.models.matrix import TrainingView
from moregin.models.scoring import scoring_model
from moregin.models.selection import Scorer


def fit(view: TrainingView, *_: object) -> Iterator[Scorer]:
    """Count each item's ratings, and yield the scorer."""
    counts = np.bincount(view.ratings.columns).astype(np.float32)
    yield lambda start, stop: np.tile(counts, (stop - start, 1))


MOST_POP = scoring_model(fit, NoSettings, threads=2)
