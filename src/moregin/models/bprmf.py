"""BPRMF (Rendle et al. 2009): plain SGD on a rated and an unrated item, with item biases."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from moregin.compiled import Kernel
from moregin.components import Between, ElliotModel
from moregin.core import Array
from moregin.models.matrix import TrainingView
from moregin.models.sampling import Sampler
from moregin.models.scoring import scoring_model
from moregin.models.selection import Scorer


@dataclass(frozen=True)
class Settings:
    epochs: Annotated[int, Between(1, 10_000)] = 10
    factors: Annotated[int, Between(1, 1024)] = 10
    lr: Annotated[float, Between(0, 100)] = 0.1
    bias_regularization: Annotated[float, Between(0, 100)] = 0.0
    user_regularization: Annotated[float, Between(0, 100)] = 0.01
    positive_item_regularization: Annotated[float, Between(0, 100)] = 0.01
    negative_item_regularization: Annotated[float, Between(0, 100)] = 0.01


def fit(view: TrainingView, settings: Settings, seed: int, _: int) -> Iterator[Scorer]:
    """Train the model, and yield its scorer after each epoch."""
    (n_users, n_items), start = view.ratings.shape, np.random.RandomState(seed)
    user_factors = view.from_elliots_order(start.normal(0, 0.1, (n_users, settings.factors)))
    item_factors = start.normal(0, 0.1, (n_items, settings.factors))
    biases, sampler = np.zeros(n_items), Sampler(view, seed)
    for _ in range(settings.epochs):
        descend(sampler.triples(), user_factors, item_factors, biases, settings)
        yield _scorer(user_factors.copy(), item_factors.T.copy(), biases.copy())


def _scorer(user_factors: Array, by_factor: Array, biases: Array) -> Scorer:
    return lambda start, stop: user_factors[start:stop] @ by_factor + biases


def descend(
    samples: Array, user_factors: Array, item_factors: Array, biases: Array, settings: Settings
) -> None:
    """One step for each row of (user, rated item, unrated item)."""
    penalties = (
        settings.bias_regularization,
        settings.user_regularization,
        settings.positive_item_regularization,
        settings.negative_item_regularization,
    )
    _descend(samples, user_factors, item_factors, biases, settings.lr, penalties)


@Kernel
def _descend(
    samples: Array,
    users: Array,
    items: Array,
    biases: Array,
    rate: float,
    penalties: tuple[float, float, float, float],
) -> None:
    on_bias, on_user, on_rated, on_unrated = penalties
    for sample in range(len(samples)):
        user, rated, unrated = samples[sample, 0], samples[sample, 1], samples[sample, 2]
        margin = biases[rated] - biases[unrated]
        for f in range(users.shape[1]):
            margin += users[user, f] * (items[rated, f] - items[unrated, f])
        pull = 1 / (1 + np.exp(margin))
        biases[rated] += rate * (pull - on_bias * biases[rated])
        biases[unrated] -= rate * (pull + on_bias * biases[unrated])
        for f in range(users.shape[1]):
            taste, liked, other = users[user, f], items[rated, f], items[unrated, f]
            # As in Elliot, the items move towards the user's new position.
            taste += rate * (pull * (liked - other) - on_user * taste)
            users[user, f] = taste
            items[rated, f] = liked + rate * (pull * taste - on_rated * liked)
            items[unrated, f] = other - rate * (pull * taste + on_unrated * other)


BPRMF = scoring_model(fit, Settings, seeded=True, elliot=ElliotModel("BPRMF", draws_unrated=True))
