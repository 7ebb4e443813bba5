"""The built-in engine. A new model is one file and one line in `MODELS`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from moregin.core import Dataset, Lists
from moregin.models import bprmf, knn, neumf, svdpp
from moregin.models.health import mend_scores
from moregin.models.matrix import Matrix, TrainingView
from moregin.models.selection import Scorer, best_of_each_row


@dataclass(frozen=True)
class Model:
    settings: type
    fit: Callable[[Matrix, Any, np.random.Generator, int], Scorer]  # the last is threads
    seeded: bool


MODELS = {
    "ItemKNN": Model(knn.ItemSettings, knn.fit_items, seeded=False),
    "UserKNN": Model(knn.UserSettings, knn.fit_users, seeded=False),
    "BPRMF": Model(bprmf.Settings, bprmf.fit, seeded=True),
    "SVDpp": Model(svdpp.Settings, svdpp.fit, seeded=True),
    "NeuMF": Model(neumf.Settings, neumf.fit, seeded=True),
}


def recommend(
    dataset: Dataset, model: str, settings: Any, seed: int, top_n: int, threads: int = 1
) -> Lists:
    """Train a model, and keep each user's best unseen items among those seen in training."""
    from threadpoolctl import threadpool_limits

    view = TrainingView.of(dataset)
    ratings, top_n = view.ratings, view.list_length(top_n)
    # Threads take whole blocks of users, so the sums, and the lists, never depend on their number.
    # Divergence is reported once, from the scores.
    with threadpool_limits(1), np.errstate(all="ignore"):
        scorer = MODELS[model].fit(ratings, settings, np.random.default_rng(seed), threads)
        best = best_of_each_row(scorer, ratings.shape, top_n, threads, exclude=ratings)
    return mend_scores(view.in_dataset_codes(best))
