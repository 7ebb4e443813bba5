"""SVD++ (Koren 2008): squared error on ratings, with a term for which items a user rated.

Elliot averages that term and never applies its two regularisers. The `textbook` variant scales
the term by 1/sqrt(n), applies both, and starts from the mean rating.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np

from moregin.components import Between, ElliotModel
from moregin.core import Array
from moregin.models.adam import Dense, Embedding, Schedule
from moregin.models.glorot import Glorot
from moregin.models.matrix import Matrix, TrainingView
from moregin.models.sampling import Sampler
from moregin.models.scoring import scoring_model
from moregin.models.selection import Scorer


@dataclass(frozen=True)
class Settings:
    epochs: Annotated[int, Between(1, 10_000)] = 10
    factors: Annotated[int, Between(1, 1024)] = 10
    batch_size: Annotated[int, Between(1, 1_000_000)] = 512
    lr: Annotated[float, Between(0, 100)] = 0.01
    reg_w: Annotated[float, Between(0, 100)] = 0.1
    reg_b: Annotated[float, Between(0, 100)] = 0.001
    variant: Literal["elliot", "textbook"] = "elliot"


class Parameters(NamedTuple):
    """What a batch touches, or the gradient of each."""

    users: Array  # a row for each sample: factors, then the bias
    items: Array  # likewise
    implicit: Array  # a row for each item in the catalogue, padded to whole lanes
    level: Array  # the global bias


class Objective:
    def __init__(self, ratings: Matrix, settings: Settings) -> None:
        from moregin.models import row_sums  # it imports numba, which takes most of a second

        self._sums, self._settings = row_sums, settings
        self._rated = ratings.offsets, ratings.columns
        self.textbook = settings.variant == "textbook"
        self.blank = row_sums.blank
        scales = ratings.lengths[:, None] ** (-0.5 if self.textbook else -1.0)
        self._scales = scales.astype(ratings.values.dtype)

    def tastes(self, users: Array, user_rows: Array, implicit: Array) -> Array:
        """Each user's factors plus their implicit term."""
        pooled = self.blank(len(users), self._settings.factors, implicit.dtype)
        self._sums.pool(*self._rated, users, implicit, pooled)
        pooled *= self._scales.take(users, axis=0)
        return user_rows[:, :-1] + pooled[:, : self._settings.factors]

    def gradients(self, users: Array, observed: Array, at: Parameters) -> Parameters:
        """Of the batch's mean squared error, plus the mean penalty in the textbook variant."""
        size, factors = len(users), self._settings.factors
        tastes = self.tastes(users, at.users, at.implicit)
        predicted = np.einsum("sf,sf->s", tastes, at.items[:, :-1])
        predicted += at.users[:, -1] + at.items[:, -1] + at.level[0]
        slope = ((predicted - observed) * (2 / size))[:, None]
        for_users, for_items = at.items * slope, np.hstack([tastes * slope, slope])
        for_users[:, -1:] = slope
        amounts = self.blank(size, factors, at.implicit.dtype)
        amounts[:, :factors] = for_users[:, :-1] * self._scales.take(users, axis=0)
        for_implicit = self._spread(users, amounts, at.implicit)
        if self.textbook:
            penalties = (
                np.array([self._settings.reg_w] * factors + [self._settings.reg_b]) * 2 / size
            )
            for_users += penalties * at.users
            for_items += penalties * at.items
            amounts[:] = penalties[0]
            for_implicit += self._spread(users, amounts, at.implicit) * at.implicit
        return Parameters(for_users, for_items, for_implicit, slope.sum(axis=0))

    def scorer(self, at: Parameters) -> Scorer:
        """Return the scorer of parameters that have a row for every user and every item."""
        tastes = self.tastes(np.arange(len(at.users), dtype=np.uint32), at.users, at.implicit)
        by_factor = np.ascontiguousarray(at.items[:, :-1].T)
        item_levels = at.items[:, -1] + at.level
        return lambda start, stop: (
            tastes[start:stop] @ by_factor + item_levels + at.users[start:stop, -1:]
        )

    def _spread(self, users: Array, amounts: Array, like: Array) -> Array:
        table = self.blank(len(like), self._settings.factors, like.dtype)
        self._sums.spread(*self._rated, users, table, amounts)
        return table


def fit(view: TrainingView, settings: Settings, seed: int, _: int) -> Iterator[Scorer]:
    """Train the model, and yield its scorer after each epoch."""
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
    implicit = Dense(objective.blank(n_items, factors, np.float32), schedule)
    implicit.values[:, :factors] = implicit_factors
    level = Dense(
        np.full(1, ratings.values.mean() if objective.textbook else 0, np.float32), schedule
    )

    for _ in range(settings.epochs):
        drawn_users, drawn_items, observed = sampler.ratings()
        for start in starts:
            batch = slice(start, start + settings.batch_size)
            users, items = drawn_users[batch], drawn_items[batch]
            at = Parameters(
                user_table.read(users), item_table.read(items), implicit.values, level.values
            )
            gradients = objective.gradients(users, observed[batch], at)
            user_table.step(users, gradients.users)
            item_table.step(items, gradients.items)
            implicit.step(gradients.implicit)
            level.step(gradients.level)
        yield objective.scorer(
            Parameters(user_table.read_all(), item_table.read_all(), implicit.values, level.values)
        )


SVDPP = scoring_model(
    fit, Settings, seeded=True, elliot=ElliotModel("SVDpp", fixed={"variant": "elliot"})
)
