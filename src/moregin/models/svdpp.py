"""SVD++ predicts ratings from latent factors, biases and the set of items that a user rated.

It comes from Koren (2008), "Factorization Meets the Neighborhood: A Multifaceted Collaborative
Filtering Model". Adam minimises the squared error.

Each item has a second, *implicit* vector of factors, and a user's *implicit term* sums these over
the n items that they rated. Elliot scales that term by 1/n and never applies its two regularisers.
The `textbook` variant scales it by 1/sqrt(n), applies both, and starts the global bias at the mean
rating.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Literal, NamedTuple

import numpy as np

from moregin.components import Between, ElliotModel
from moregin.core.types import Array
from moregin.models.adam import Dense, Embedding, Schedule
from moregin.models.feedback import Feedback, feedback_values
from moregin.models.glorot import Glorot
from moregin.models.matrix import Matrix, TrainingView
from moregin.models.sampling import Sampler
from moregin.models.scoring import scoring_model
from moregin.models.selection import Scorer


@dataclass(frozen=True)
class Settings:
    """The settings of SVDpp.

    Attributes:
        epochs: The number of epochs. Each draws as many samples as there are ratings.
        factors: The number of latent factors of each user and each item.
        batch_size: The number of samples in one step of Adam.
        lr: Adam's learning rate.
        reg_w: The weight of the L2 penalty on all factors, in the `textbook` variant only.
        reg_b: The weight of the L2 penalty on user and item biases, in the `textbook` variant only.
        variant: Elliot's form of the model or the `textbook` one. The module's
            docstring says how they differ.
        feedback: What the model predicts. It learns from rated items only, so under `binary` its
            targets would mostly be all 1.
    """

    epochs: Annotated[int, Between(1, 10_000)] = 10
    factors: Annotated[int, Between(1, 1024)] = 10
    batch_size: Annotated[int, Between(1, 1_000_000)] = 512
    lr: Annotated[float, Between(0, 100)] = 0.01
    reg_w: Annotated[float, Between(0, 100)] = 0.1
    reg_b: Annotated[float, Between(0, 100)] = 0.001
    variant: Literal["elliot", "textbook"] = "textbook"
    feedback: Feedback = "rating"


class Parameters(NamedTuple):
    """The parameters that a batch touches, or else the gradient of each.

    Attributes:
        users: A row for each sample, with its user's factors and then their bias.
        items: A row for each sample, with its item's factors and then its bias.
        implicit: A row of implicit factors for every item in training, padded with zeros.
        global_bias: The one number that is added to every prediction.
    """

    users: Array
    items: Array
    implicit: Array
    global_bias: Array


class Objective:
    """The objective computes SVDpp's predictions and the gradients of its loss."""

    def __init__(self, ratings: Matrix, settings: Settings) -> None:
        from moregin.models import row_sums  # It imports numba, which takes most of a second.

        self._sums, self._settings = row_sums, settings
        self._rated = ratings.offsets, ratings.columns
        self.textbook = settings.variant == "textbook"
        self.aligned_zeros = row_sums.aligned_zeros
        scales = ratings.lengths[:, None] ** (-0.5 if self.textbook else -1.0)
        self._scales = scales.astype(ratings.values.dtype)

    def user_vectors(self, users: Array, user_rows: Array, implicit: Array) -> Array:
        """Return each user's factors plus their implicit term."""
        implicit_term = self.aligned_zeros(len(users), self._settings.factors, implicit.dtype)
        self._sums.gather_add(*self._rated, users, implicit, implicit_term)
        implicit_term *= self._scales.take(users, axis=0)
        return user_rows[:, :-1] + implicit_term[:, : self._settings.factors]

    def gradients(self, users: Array, observed: Array, parameters: Parameters) -> Parameters:
        """Return the gradients of the batch's mean squared error.

        In the `textbook` variant, the loss also includes the samples' mean L2 penalty.
        """
        size, factors = len(users), self._settings.factors
        user_vectors = self.user_vectors(users, parameters.users, parameters.implicit)
        predicted = np.einsum("sf,sf->s", user_vectors, parameters.items[:, :-1])
        predicted += parameters.users[:, -1] + parameters.items[:, -1] + parameters.global_bias[0]
        error_gradient = ((predicted - observed) * (2 / size))[:, None]
        user_gradients, item_gradients = (
            parameters.items * error_gradient,
            np.hstack([user_vectors * error_gradient, error_gradient]),
        )
        user_gradients[:, -1:] = error_gradient
        amounts = self.aligned_zeros(size, factors, parameters.implicit.dtype)
        amounts[:, :factors] = user_gradients[:, :-1] * self._scales.take(users, axis=0)
        implicit_gradients = self._sum_by_item(users, amounts, parameters.implicit)
        if self.textbook:
            penalties = (
                np.array([self._settings.reg_w] * factors + [self._settings.reg_b]) * 2 / size
            )
            user_gradients += penalties * parameters.users
            item_gradients += penalties * parameters.items
            amounts[:] = penalties[0]
            implicit_gradients += (
                self._sum_by_item(users, amounts, parameters.implicit) * parameters.implicit
            )
        return Parameters(
            user_gradients, item_gradients, implicit_gradients, error_gradient.sum(axis=0)
        )

    def scorer(self, parameters: Parameters) -> Scorer:
        """Return the scorer of parameters that have a row for every user and every item."""
        user_vectors = self.user_vectors(
            np.arange(len(parameters.users), dtype=np.uint32), parameters.users, parameters.implicit
        )
        item_factors_transposed = np.ascontiguousarray(parameters.items[:, :-1].T)
        item_baselines = parameters.items[:, -1] + parameters.global_bias
        return Scorer(
            lambda rows: (
                user_vectors[rows] @ item_factors_transposed
                + item_baselines
                + parameters.users[rows, -1:]
            )
        )

    def _sum_by_item(self, users: Array, amounts: Array, like: Array) -> Array:
        """Return, for each item, the sum of `amounts` over the samples whose user rated it."""
        table = self.aligned_zeros(len(like), self._settings.factors, like.dtype)
        self._sums.scatter_add(*self._rated, users, table, amounts)
        return table


def fit(view: TrainingView, settings: Settings, seed: int, _: int) -> Iterator[Scorer]:
    """Train the model, and yield its scorer after each epoch."""
    targets = feedback_values(view.ratings.values, settings.feedback)  # A dislike is one too.
    view = replace(view, ratings=replace(view.ratings, values=targets))
    ratings, factors = view.ratings, settings.factors
    (n_users, n_items), objective = ratings.shape, Objective(ratings, settings)
    starts = range(0, len(ratings.values), settings.batch_size)
    schedule = Schedule(settings.lr, settings.epochs * len(starts))
    glorot, sampler = Glorot(seed), Sampler(view, seed)
    user_factors, item_factors, implicit_factors = (
        glorot.table(n, factors) for n in (n_users, n_items, n_items)
    )
    user_biases, item_biases = (glorot.table(n, 1) for n in (n_users, n_items))
    user_table = Embedding(
        view.from_elliots_order(np.hstack([user_factors, user_biases])), schedule
    )
    item_table = Embedding(np.hstack([item_factors, item_biases]), schedule)
    implicit = Dense(objective.aligned_zeros(n_items, factors, np.float32), schedule)
    implicit.values[:, :factors] = implicit_factors
    global_bias = Dense(
        np.full(1, ratings.values.mean() if objective.textbook else 0, np.float32), schedule
    )

    for _ in range(settings.epochs):
        drawn_users, drawn_items, observed = sampler.ratings()
        for start in starts:
            batch = slice(start, start + settings.batch_size)
            users, items = drawn_users[batch], drawn_items[batch]
            parameters = Parameters(
                user_table.read(users), item_table.read(items), implicit.values, global_bias.values
            )
            gradients = objective.gradients(users, observed[batch], parameters)
            user_table.step(users, gradients.users)
            item_table.step(items, gradients.items)
            implicit.step(gradients.implicit)
            global_bias.step(gradients.global_bias)
        yield objective.scorer(
            Parameters(
                user_table.read_all(), item_table.read_all(), implicit.values, global_bias.values
            )
        )


SVDPP = scoring_model(
    fit, Settings, seeded=True, elliot=ElliotModel("SVDpp", fixed={"variant": "elliot"})
)
