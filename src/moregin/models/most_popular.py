"""MostPop scores an item by the sum of its feedback in training, the same for every user."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from moregin.core.types import Array
from moregin.models.feedback import Feedback
from moregin.models.matrix import Matrix, TrainingView
from moregin.models.scoring import scoring_model
from moregin.models.selection import Scorer

BLOCK_ROWS = 256


@dataclass(frozen=True)
class Settings:
    """The settings of MostPop.

    Attributes:
        feedback: What the model sees in place of each rating.
    """

    feedback: Feedback = "binary"


def fit(view: TrainingView, settings: Settings, *_: object) -> Iterator[Scorer]:
    """Sum each item's feedback, and yield the scorer."""
    feedback = view.ratings.with_feedback(settings.feedback)
    nothing, everyone = Matrix.empty(*feedback.shape), np.ones(feedback.shape[0], bool)
    yield Scorer(nothing.take, BLOCK_ROWS, shared=(everyone, _popularity(feedback)))


def or_most_popular(scorer: Scorer, feedback: Matrix) -> Scorer:
    """Score each item by its mean feedback for the users who have none, and the rest as given."""
    if not (unknown := feedback.lengths == 0).any():
        return scorer
    return replace(scorer, shared=(unknown, _popularity(feedback) / len(unknown)))


def _popularity(feedback: Matrix) -> Array:
    return np.bincount(feedback.columns, feedback.values, feedback.n_columns).astype(np.float32)


MOST_POP = scoring_model(fit, Settings, threads=2)
