"""Random gives each user and item a score of their own, drawn uniformly from 0 to 1."""

from collections.abc import Iterator

import numpy as np

from moregin.components.kinds import NoSettings
from moregin.core.types import Array
from moregin.models.matrix import TrainingView
from moregin.models.scoring import scoring_model
from moregin.models.selection import Scorer


def fit(view: TrainingView, _: NoSettings, seed: int, __: int) -> Iterator[Scorer]:
    """Yield the scorer. Each block of users has its own generator, so blocks may come in any order."""

    def block(rows: Array) -> Array:
        shape = len(rows), view.ratings.n_columns
        return np.random.default_rng([seed, rows[0]]).random(shape, np.float32)

    yield Scorer(block)


RANDOM = scoring_model(fit, NoSettings, seeded=True, threads=2)
