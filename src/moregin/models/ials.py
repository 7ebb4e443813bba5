"""iALS is matrix factorisation by alternating least squares, in which rated items weigh more.

It comes from Hu, Koren and Volinsky (2008), "Collaborative Filtering for Implicit Feedback
Datasets". Each least-squares problem is solved by a few conjugate gradient steps from its last
solution, as in Takács, Pilászy and Tikk (2011), "Applications of the Conjugate Gradient Method for
Implicit Feedback Collaborative Filtering".

Over all users and items, it minimises confidence x (preference - score)^2, plus an L2 penalty on
the factors. Feedback f above 0 has the preference 1 and the confidence 1 + alpha x f. All else has
the preference 0 and the confidence 1.
"""

import math
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np

from moregin.components import Between
from moregin.core.types import Array
from moregin.models.feedback import Feedback
from moregin.models.ials_loops import conjugate_gradients
from moregin.models.matrix import Matrix, TrainingView
from moregin.models.most_popular import or_most_popular
from moregin.models.multiples import as_number, check_multiple, noise_level
from moregin.models.scoring import scoring_model
from moregin.models.selection import Scorer

BLOCK_ROWS, GRAM_ROWS = 256, 4096
LIKES_WEIGHT, MOST_CONFIDENCE = 0.08, 16  # Chosen on validation splits; see docs/models.md.
PENALTIES, ALPHAS = Between(1e-6, 1e9), Between(0, 1e6)
FEEDBACK_OF_CONFIDENCE: dict[str | None, Feedback] = {
    "linear": "rating",
    "log": "log",
    "constant": "binary",
}


@dataclass(frozen=True)
class Settings:
    """The settings of iALS.

    Attributes:
        epochs: The number of epochs. Each solves for all users, and then for all items.
        factors: The number of latent factors of each user and each item.
        regularization: The weight of the L2 penalty on the factors. The paper calls it lambda.
            `2x` is twice the noise level of the likes' confidences.
        alpha: How much more a rated item weighs than an unrated one. `1x` suits the
            density of the likes; see `_alpha_scale`.
        feedback: What the model sees in place of each rating.
        confidence: The feedback by how the confidence grows with a rating. It overrides `feedback`.
        steps: The number of conjugate gradient steps for each user or item in an epoch.
    """

    epochs: Annotated[int, Between(1, 10_000)] = 15
    factors: Annotated[int, Between(1, 1024)] = 256
    regularization: Annotated[float, PENALTIES] | str = "0.75x"
    alpha: Annotated[float, ALPHAS] | str = "1x"
    feedback: Feedback = "binary"
    confidence: Literal["linear", "log", "constant"] | None = None
    steps: Annotated[int, Between(1, 1024)] = 3

    def __post_init__(self) -> None:
        check_multiple("regularization", self.regularization, PENALTIES)
        check_multiple("alpha", self.alpha, ALPHAS)


def fit(view: TrainingView, settings: Settings, seed: int, threads: int) -> Iterator[Scorer]:
    """Train the model, and yield its scorer after each epoch."""
    feedback = FEEDBACK_OF_CONFIDENCE.get(settings.confidence, settings.feedback)
    likes = view.likes(feedback).ratings.with_feedback(feedback)
    alpha = as_number("alpha", settings.alpha, _alpha_scale(likes))
    by_user = replace(likes, values=1 + alpha * likes.values)
    by_item, (n_users, n_items) = by_user.transposed(), by_user.shape
    penalty = as_number("regularization", settings.regularization, noise_level(by_user))
    known = view.ratings.with_feedback(settings.feedback)
    users = np.zeros((n_users, settings.factors), np.float32)
    items = np.random.default_rng(seed).normal(0, 0.1, (n_items, settings.factors))
    items = items.astype(np.float32)
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(settings.epochs):
            users = _solved(by_user, users, items, penalty, settings.steps, pool)
            items = _solved(by_item, items, users, penalty, settings.steps, pool)
            yield or_most_popular(_scorer(users, items), known)


def _alpha_scale(likes: Matrix) -> float:
    """Return the alpha at which likes weigh a fixed share of all cells, up to a limit for each."""
    if not len(likes.values):
        return 0
    density = len(likes.values) / math.prod(likes.shape)
    return min(LIKES_WEIGHT / density, MOST_CONFIDENCE) / float(likes.values.mean(dtype=float))


def _solved(
    confidences: Matrix, factors: Array, fixed: Array, penalty: float, steps: int, pool: Executor
) -> Array:
    """Return each row of `factors` improved, with the other side's factors fixed."""
    parts = np.split(fixed, range(GRAM_ROWS, len(fixed), GRAM_ROWS))
    gram = penalty * np.eye(fixed.shape[1], dtype=np.float32)
    gram = sum(pool.map(lambda part: part.T @ part, parts), gram)
    solved = np.empty_like(factors)

    def solve(rows: Array) -> None:
        solutions = factors[rows]
        with np.errstate(all="ignore"):
            conjugate_gradients(confidences, rows, solutions, fixed, gram, steps)
        solved[rows] = solutions

    # Long rows go together, since they share most of the fixed rows that they read.
    by_length = np.argsort(-confidences.lengths, kind="stable")
    list(pool.map(solve, np.split(by_length, range(BLOCK_ROWS, len(factors), BLOCK_ROWS))))
    return solved


def _scorer(users: Array, items: Array) -> Scorer:
    return Scorer(lambda rows: users[rows] @ items.T, BLOCK_ROWS)


IALS = scoring_model(fit, Settings, seeded=True, threads=4)
