"""nDCG (Järvelin and Kekäläinen 2002), and what all metrics of accuracy share.

Each has a value for every user with training and test ratings, which is 0 for one without a list.
A rating of 0 or less is no hit.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Literal

import numpy as np

from moregin.components import Between, Context, Metric
from moregin.core.types import (
    Array,
    Dataset,
    Interactions,
    Lists,
    discounts,
    pair_keys,
    ranks_in_rows,
    start_offsets,
)

Gain = Literal["linear", "exponential", "elliot", "binary"]
# It is called with the test set, the lists, k and any further settings.
OfEachUser = Callable[..., Array]

GAINS = {
    "linear": "the rating",
    "exponential": "exponential, 2^rating - 1",
    "elliot": "Elliot's, 2^(rating + 1) - 1",
    "binary": "binary, 1 for each hit",
}


@dataclass(frozen=True)
class Settings:
    """The settings of every accuracy metric.

    Attributes:
        relevant_from: A test rating below this is no hit. Left out, it is the dataset's.
    """

    relevant_from: Annotated[float, Between(0, 1e9)] | None = None


@dataclass(frozen=True)
class NdcgSettings(Settings):
    """The settings of `ndcg`.

    Attributes:
        gain: What a hit is worth: its rating (`linear`), 2^rating - 1 (`exponential`),
            2^(rating + 1) - 1 (`elliot`), or 1 (`binary`).
    """

    gain: Gain = "linear"


def relevant(test: Interactions, relevant_from: float | None) -> Interactions:
    """Return the test set with 0 in place of each rating that is no hit, so that no user is lost."""
    hit = test.ratings >= (relevant_from or 0)
    return replace(test, ratings=np.where(hit, test.ratings, 0))


def accuracy_metric(
    of_each_user: OfEachUser, title: str, label: str, settings: type[Settings] = Settings
) -> Metric:
    """Make a metric that applies `relevant_from`, and measures the dataset's tested users."""

    def measure(lists: Lists, context: Context, settings: Settings) -> Array:
        others = {key: value for key, value in vars(settings).items() if key != "relevant_from"}
        test = relevant(context.data.test, settings.relevant_from)
        values = of_each_user(test, lists, context.k, **others)
        return np.where(context.data.tested_users(), values, np.nan)

    return Metric(measure, "higher", title, label, settings=settings)


def ndcg(test: Interactions, lists: Lists, k: int, gain: Gain) -> Array:
    """Return the nDCG whose ideal list comes from the user's whole test set."""
    gains, (hits, weights) = _gains(test, lists.n_users, gain), _hits(test, lists, k)
    found = np.bincount(test.users[hits], gains[hits] * weights, lists.n_users)
    return ratio(found, _ideal(test.users, gains, lists.n_users, k))


def ndcg_of_own_order(test: Interactions, lists: Lists, k: int) -> Array:
    """Return the nDCG with ratings as gains, whose ideal is the same list in its best order."""
    hits, weights = _hits(test, lists, k)
    users, gains = test.users[hits], np.maximum(test.ratings[hits], 0)
    found = np.bincount(users, gains * weights, lists.n_users)
    return ratio(found, _ideal(users, gains, lists.n_users, k))


def ndcg_of_random_lists(dataset: Dataset, k: int, gain: Gain) -> Array:
    """Return the exact expected nDCG of k items drawn from those that a model could recommend."""
    train, test, n_users = dataset.train, dataset.test, len(dataset.user_ids)
    trained = np.bincount(train.items, minlength=len(dataset.item_ids)) > 0
    unseen = trained.sum() - np.bincount(train.users, minlength=n_users)
    gains = _gains(test, n_users, gain)
    mean_gain = ratio(np.bincount(test.users, gains * trained[test.items], n_users), unseen)
    summed_discounts = np.append(0, np.cumsum(discounts(k)))[np.minimum(unseen, k)]
    return ratio(mean_gain * summed_discounts, _ideal(test.users, gains, n_users, k))


def _hits(test: Interactions, lists: Lists, k: int) -> tuple[Array, Array]:
    """Return the test rows that the lists hold, and the discount of each one's rank."""
    rows, ranks = listed_rows(test, lists)
    return rows, discounts(k)[ranks]


def listed_rows(test: Interactions, lists: Lists) -> tuple[Array, Array]:
    """Return the test rows that the lists hold, and each one's rank from 0."""
    _, in_lists, in_test = np.intersect1d(
        pair_keys(lists.users, lists.items),
        pair_keys(test.users, test.items),
        assume_unique=True,
        return_indices=True,
    )
    return in_test, lists.ranks[in_lists]


def _gains(test: Interactions, n_users: int, gain: Gain) -> Array:
    """Return each rating's gain. Powers are divided by the user's highest, lest they overflow."""
    if gain in ("linear", "binary"):
        gains = test.ratings if gain == "linear" else np.ones(len(test))
    else:
        top = np.zeros(n_users)
        np.maximum.at(top, test.users, test.ratings)
        exponents = test.ratings + (gain == "elliot")
        gains = np.exp2(exponents - top[test.users]) - np.exp2(-top[test.users])
    return np.where(test.ratings > 0, gains, 0)


def _ideal(users: Array, gains: Array, n_users: int, k: int) -> Array:
    order = np.lexsort((-gains, users))
    ranks = ranks_in_rows(start_offsets(np.bincount(users, minlength=n_users)))
    best = order[ranks < k]
    return np.bincount(users[best], gains[best] * discounts(k)[ranks[ranks < k]], n_users)


def ratio(top: Array, bottom: Array) -> Array:
    """Divide, and give 0 where `bottom` is 0."""
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)


NDCG = accuracy_metric(ndcg, "nDCG", "nDCG", NdcgSettings)
NDCG_LINEAR = accuracy_metric(
    partial(ndcg, gain="linear"), "nDCG with the rating as gain", "linear nDCG"
)
NDCG_BINARY = accuracy_metric(
    partial(ndcg, gain="binary"), "nDCG with 1 as the gain of a hit", "binary nDCG"
)
NDCG_LIST = accuracy_metric(
    ndcg_of_own_order, "nDCG against the list's own best order", "own-order nDCG"
)
