"""A model made from a function that fits a matrix of scores."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from moregin.components import Model
from moregin.core.progress import with_progress
from moregin.core.types import Dataset, Lists
from moregin.models.health import repair_scores
from moregin.models.matrix import TrainingView
from moregin.models.selection import Scorer, best_of_each_row

# From the ratings, the settings, the seed and the threads to a scorer each epoch.
Fit = Callable[[TrainingView, Any, int, int], Iterator[Scorer]]


def scoring_model(fit: Fit, settings: type, **declarations: Any) -> Model:
    """Make a model whose candidates are the best unseen items among those seen in training."""
    each_epoch = partial(candidates_of_each, fit) if hasattr(settings, "epochs") else None
    return Model(partial(_last_epoch, fit), each_epoch, settings=settings, **declarations)


def _last_epoch(
    fit: Fit, data: Dataset, settings: Any, seed: int, top_n: int, threads: int
) -> Lists:
    def last_only(*arguments: Any) -> Iterator[Scorer]:
        epochs = with_progress(fit(*arguments), getattr(settings, "epochs", 1), "Training")
        yield from deque(epochs, maxlen=1)

    return candidates_of_each(last_only, data, settings, seed, top_n, threads)[0]


def candidates_of_each(
    fit: Fit, data: Dataset, settings: Any, seed: int, top_n: int, threads: int
) -> list[Lists]:
    """Train once, and return the candidates of each scorer that `fit` yields."""
    from threadpoolctl import threadpool_limits

    view, candidates = TrainingView.of(data), []
    ratings, top_n = view.ratings, view.list_length(top_n)
    rows = np.flatnonzero(data.needs_candidates()[view.users])
    # Threads take whole blocks of users, so the sums, and the lists, never depend on their number.
    # Divergence is reported once, from the scores.
    with threadpool_limits(1), np.errstate(all="ignore"):
        for scorer in fit(view, settings, seed, threads):
            best = best_of_each_row(scorer, rows, ratings, top_n, threads)
            best = view.in_dataset_codes(best, rows)
            candidates.append(repair_scores(best))
    return candidates
