"""The built-in engine. A new model is one file and one line in `MODELS`."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from moregin.core import Dataset, Lists
from moregin.models import bprmf, knn, neumf, svdpp
from moregin.models.health import repair_scores
from moregin.models.matrix import TrainingView
from moregin.models.selection import Scorer, best_of_each_row


@dataclass(frozen=True)
class Model:
    settings: type
    fit: Callable[[TrainingView, Any, int, int], Iterator[Scorer]]  # settings, seed, threads
    seeded: bool
    equals_elliot: bool = True  # false where rounding alone leads to other lists


MODELS = {
    "ItemKNN": Model(knn.ItemSettings, knn.fit_items, seeded=False),
    "UserKNN": Model(knn.UserSettings, knn.fit_users, seeded=False),
    "BPRMF": Model(bprmf.Settings, bprmf.fit, seeded=True),
    "SVDpp": Model(svdpp.Settings, svdpp.fit, seeded=True),
    "NeuMF": Model(neumf.Settings, neumf.fit, seeded=True, equals_elliot=False),
}


def recommend(
    dataset: Dataset, model: str, settings: Any, seed: int, top_n: int, threads: int = 1
) -> Lists:
    """Train a model, and keep each user's best unseen items among those seen in training."""
    with _steady_arithmetic():
        view = TrainingView.of(dataset)
        top_n = view.list_length(top_n)
        (scorer,) = deque(MODELS[model].fit(view, settings, seed, threads), maxlen=1)
        return _best_unseen(view, scorer, top_n, threads)


def recommend_at_each_epoch(
    dataset: Dataset, model: str, settings: Any, seed: int, top_n: int
) -> list[Lists]:
    """Train a model once, and keep each user's best unseen items after every epoch."""
    with _steady_arithmetic():
        view = TrainingView.of(dataset)
        top_n = view.list_length(top_n)
        scorers = MODELS[model].fit(view, settings, seed, 1)
        return [_best_unseen(view, scorer, top_n, 1) for scorer in scorers]


@contextmanager
def _steady_arithmetic() -> Iterator[None]:
    from threadpoolctl import threadpool_limits

    # Threads take whole blocks of users, so the sums, and the lists, never depend on their number.
    # Divergence is reported once, from the scores.
    with threadpool_limits(1), np.errstate(all="ignore"):
        yield


def _best_unseen(view: TrainingView, scorer: Scorer, top_n: int, threads: int) -> Lists:
    best = best_of_each_row(scorer, view.ratings.shape, top_n, threads, exclude=view.ratings)
    return repair_scores(view.in_dataset_codes(best))
