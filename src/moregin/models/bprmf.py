"""BPRMF is matrix factorisation that learns to rank rated items above unrated ones.

It comes from Rendle, Freudenthaler, Gantner and Schmidt-Thieme (2009), "BPR: Bayesian Personalized
Ranking from Implicit Feedback".

A sample is a user, a positive item (one that they rated) and a negative item (one that they did
not). Training is stochastic gradient descent on one sample at a time. Items have biases.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from moregin.components import Between, ElliotModel
from moregin.core.compiled import Kernel
from moregin.core.types import Array
from moregin.models.feedback import UnaryFeedback
from moregin.models.matrix import TrainingView
from moregin.models.sampling import Sampler
from moregin.models.scoring import scoring_model
from moregin.models.selection import Scorer


@dataclass(frozen=True)
class Settings:
    """The settings of BPRMF.

    Attributes:
        epochs: The number of epochs. Each draws as many samples as there are ratings.
        factors: The number of latent factors of each user and each item.
        lr: The learning rate.
        bias_regularization: The weight of the L2 penalty on the item biases.
        user_regularization: The weight of the L2 penalty on the user's factors.
        positive_item_regularization: The weight of the L2 penalty on the positive item's factors.
        negative_item_regularization: The weight of the L2 penalty on the negative item's factors.
        feedback: With `binary` a rating above 0 makes an item positive, and with `ones` any does.
    """

    epochs: Annotated[int, Between(1, 10_000)] = 10
    factors: Annotated[int, Between(1, 1024)] = 10
    lr: Annotated[float, Between(0, 100)] = 0.1
    bias_regularization: Annotated[float, Between(0, 100)] = 0.0
    user_regularization: Annotated[float, Between(0, 100)] = 0.01
    positive_item_regularization: Annotated[float, Between(0, 100)] = 0.01
    negative_item_regularization: Annotated[float, Between(0, 100)] = 0.01
    feedback: UnaryFeedback = "binary"


def fit(view: TrainingView, settings: Settings, seed: int, _: int) -> Iterator[Scorer]:
    """Train the model, and yield its scorer after each epoch."""
    view = view.likes(settings.feedback)
    (n_users, n_items), random = view.ratings.shape, np.random.RandomState(seed)
    user_factors = view.from_elliots_order(random.normal(0, 0.1, (n_users, settings.factors)))
    item_factors = random.normal(0, 0.1, (n_items, settings.factors))
    biases, sampler = np.zeros(n_items), Sampler(view, seed)
    for _ in range(settings.epochs):
        descend(sampler.triples(), user_factors, item_factors, biases, settings)
        yield _scorer(user_factors.copy(), item_factors.T.copy(), biases.copy())


def _scorer(user_factors: Array, item_factors_transposed: Array, biases: Array) -> Scorer:
    return Scorer(lambda rows: user_factors[rows] @ item_factors_transposed + biases)


def descend(
    samples: Array, user_factors: Array, item_factors: Array, biases: Array, settings: Settings
) -> None:
    """Take one gradient step, in place, for each row of (user, positive item, negative item)."""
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
    bias_penalty, user_penalty, positive_penalty, negative_penalty = penalties
    for sample in range(len(samples)):
        user, positive, negative = samples[sample, 0], samples[sample, 1], samples[sample, 2]
        margin = biases[positive] - biases[negative]
        for f in range(users.shape[1]):
            margin += users[user, f] * (items[positive, f] - items[negative, f])
        gradient = 1 / (1 + np.exp(margin))  # The derivative of log sigmoid(margin).
        biases[positive] += rate * (gradient - bias_penalty * biases[positive])
        biases[negative] -= rate * (gradient + bias_penalty * biases[negative])
        for f in range(users.shape[1]):
            user_factor, positive_factor, negative_factor = (
                users[user, f],
                items[positive, f],
                items[negative, f],
            )
            # As in Elliot, the items' gradients use the user's factor after its update.
            user_factor += rate * (
                gradient * (positive_factor - negative_factor) - user_penalty * user_factor
            )
            users[user, f] = user_factor
            items[positive, f] = positive_factor + rate * (
                gradient * user_factor - positive_penalty * positive_factor
            )
            items[negative, f] = negative_factor - rate * (
                gradient * user_factor + negative_penalty * negative_factor
            )


BPRMF = scoring_model(fit, Settings, seeded=True, elliot=ElliotModel("BPRMF", draws_unrated=True))
