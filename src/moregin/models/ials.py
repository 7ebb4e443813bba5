"""iALS is matrix factorisation by alternating least squares, in which rated items weigh more.

It comes from Hu, Koren and Volinsky (2008), "Collaborative Filtering for Implicit Feedback
Datasets". Each least-squares problem is solved by a few conjugate gradient steps from its last
solution, as in Takács, Pilászy and Tikk (2011), "Applications of the Conjugate Gradient Method for
Implicit Feedback Collaborative Filtering".

Over all users and items, it minimises confidence x (preference - score)^2, plus an L2 penalty on
the factors. A rating above 0 has the preference 1. All else has the preference 0 and confidence 1.
"""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np

from moregin.components import Between
from moregin.core import Array
from moregin.models.matrix import Matrix, TrainingView
from moregin.models.scoring import scoring_model
from moregin.models.selection import Scorer

BLOCK_ROWS = 256


@dataclass(frozen=True)
class Settings:
    """These are the settings of iALS.

    Attributes:
        epochs: This is the number of epochs. Each solves for all users, and then for all items.
        factors: This is the number of latent factors of each user and each item.
        regularization: This weights the L2 penalty on the factors. The paper calls it lambda.
        alpha: This says how much more a rated item weighs than an unrated one.
        confidence: A rating r above 0 has the confidence 1 + alpha x r if this is `linear`,
            1 + alpha x ln(1 + r) if it is `log`, and 1 + alpha if it is `constant`.
        steps: This is the number of conjugate gradient steps for each user or item in an epoch.
    """

    epochs: Annotated[int, Between(1, 10_000)] = 15
    factors: Annotated[int, Between(1, 1024)] = 64
    regularization: Annotated[float, Between(1e-6, 1e9)] = 60.0
    alpha: Annotated[float, Between(0, 1e6)] = 0.25
    confidence: Literal["linear", "log", "constant"] = "linear"
    steps: Annotated[int, Between(1, 1024)] = 3


def fit(view: TrainingView, settings: Settings, seed: int, threads: int) -> Iterator[Scorer]:
    """Train the model, and yield its scorer after each epoch."""
    from moregin.models.row_sums import aligned_zeros

    by_user = replace(view.ratings, values=_confidences(view.ratings.values, settings))
    by_item, (n_users, n_items) = by_user.transposed(), by_user.shape
    # The columns that pad a row start at 0, and stay there.
    users, items = (aligned_zeros(n, settings.factors, np.float32) for n in (n_users, n_items))
    random = np.random.default_rng(seed)
    items[:, : settings.factors] = random.normal(0, 0.1, (n_items, settings.factors))
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(settings.epochs):
            _solve_each_row(by_user, users, items, settings, pool)
            _solve_each_row(by_item, items, users, settings, pool)
            yield _scorer(users.copy(), items.T.copy())


def _confidences(ratings: Array, settings: Settings) -> Array:
    """Return each rating's confidence, or 0 for one that counts as no rating."""
    growth = {"linear": np.positive, "log": np.log1p, "constant": np.sign}[settings.confidence]
    return np.where(ratings > 0, 1 + settings.alpha * growth(np.maximum(ratings, 0)), 0)


def _solve_each_row(
    confidences: Matrix, factors: Array, fixed: Array, settings: Settings, pool: Executor
) -> None:
    """Improve each row of `factors` in place, with the other side's factors fixed."""
    from moregin.models.ials_loops import conjugate_gradients

    width = factors.shape[1]
    gram = fixed.T @ fixed + settings.regularization * np.eye(width, dtype=np.float32)

    def solve(start: int) -> None:
        conjugate_gradients(
            confidences.offsets[start : start + BLOCK_ROWS + 1],
            confidences.columns,
            confidences.values,
            factors[start : start + BLOCK_ROWS],
            fixed,
            gram,
            settings.steps,
            np.empty((3, width), np.float32),
        )

    list(pool.map(solve, range(0, len(factors), BLOCK_ROWS)))


def _scorer(user_factors: Array, item_factors_transposed: Array) -> Scorer:
    return lambda start, stop: user_factors[start:stop] @ item_factors_transposed


IALS = scoring_model(fit, Settings, seeded=True, threads=4)
