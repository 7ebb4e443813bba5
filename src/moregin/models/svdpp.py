"""SVD++ (Koren 2008): squared error on ratings, with a term for which items a user rated.

Elliot averages that term and never applies its two regularisers. The `textbook` variant scales
the term by 1/sqrt(n), applies both, and starts from the mean rating.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from moregin.core import Array
from moregin.models import sampling
from moregin.models.adam import Dense, Embedding, Schedule, glorot
from moregin.models.matrix import Matrix
from moregin.models.selection import Scorer
from moregin.settings import choice, number


@dataclass(frozen=True)
class Settings:
    epochs: int = number(10, 1, 10_000)
    factors: int = number(10, 1, 1024)
    batch_size: int = number(512, 1, 1_000_000)
    lr: float = number(0.01, 0, 100)
    reg_w: float = number(0.1, 0, 100)
    reg_b: float = number(0.001, 0, 100)
    variant: str = choice("elliot", "textbook")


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

    def _spread(self, users: Array, amounts: Array, like: Array) -> Array:
        table = self.blank(len(like), self._settings.factors, like.dtype)
        self._sums.spread(*self._rated, users, table, amounts)
        return table


def fit(ratings: Matrix, settings: Settings, random: np.random.Generator, _: int) -> Scorer:
    (n_users, n_items), factors, n_samples = ratings.shape, settings.factors, len(ratings.values)
    objective = Objective(ratings, settings)
    starts = range(0, n_samples, settings.batch_size)
    schedule = Schedule(settings.lr, settings.epochs * len(starts))
    user_table, item_table = (
        Embedding(np.hstack([glorot(random, n, factors), glorot(random, n, 1)]), schedule)
        for n in (n_users, n_items)
    )
    implicit = Dense(objective.blank(n_items, factors, np.float32), schedule)
    implicit.values[:, :factors] = glorot(random, n_items, factors)
    level = Dense(
        np.full(1, ratings.values.mean() if objective.textbook else 0, np.float32), schedule
    )

    for _ in range(settings.epochs):
        counts = sampling.samples_per_user(ratings.lengths > 0, n_samples, random)
        drawn_users, entries = sampling.draw_ratings(ratings, counts, random)
        order = random.permutation(n_samples)
        drawn_users, entries = drawn_users[order].view(np.uint32), entries[order]
        drawn_items, observed = ratings.columns[entries], ratings.values[entries]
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

    user_rows, item_rows = user_table.read_all(), item_table.read_all()
    tastes = objective.tastes(np.arange(n_users, dtype=np.uint32), user_rows, implicit.values)
    by_factor = np.ascontiguousarray(item_rows[:, :-1].T)
    item_levels = item_rows[:, -1] + level.values
    return lambda start, stop: (
        tastes[start:stop] @ by_factor + item_levels + user_rows[start:stop, -1:]
    )
