"""These metrics are four forms of nDCG (Järvelin and Kekäläinen 2002), with a value for each user.

NaN marks a user who has no list or no test ratings. A rating of 0 or less is no hit.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from moregin.components import Between, Metric
from moregin.core import (
    Array,
    Dataset,
    Interactions,
    Lists,
    discounts,
    offsets_of,
    pair_keys,
    ranks_of,
)


@dataclass(frozen=True)
class Settings:
    """These are the settings of every accuracy metric.

    Attributes:
        relevant_from: A test rating below this is no hit. Left out, it is the dataset's.
    """

    relevant_from: Annotated[float, Between(0, 1e9)] | None = None


def relevant(test: Interactions, relevant_from: float | None) -> Interactions:
    """Return the test set with 0 in place of each rating that is no hit, so that no user is lost."""
    hit = test.ratings >= (relevant_from or 0)
    return replace(test, ratings=np.where(hit, test.ratings, 0))


def accuracy_metric(
    measure: Callable[[Interactions, Lists, int], Array], title: str, label: str
) -> Metric:
    """Make a metric of a function of the test set, the lists and k, with `relevant_from` applied."""
    return Metric(
        lambda lists, context, settings: measure(
            relevant(context.data.test, settings.relevant_from), lists, context.k
        ),
        "higher",
        title,
        label,
        settings=Settings,
    )


def ndcg(test: Interactions, lists: Lists, k: int) -> Array:
    """Return the usual nDCG, whose ideal list comes from the user's whole test set."""
    return _ndcg(test, _gains(test, lists.n_users), lists, k)


def ndcg_linear(test: Interactions, lists: Lists, k: int) -> Array:
    """Return the nDCG with ratings as gains, whose ideal comes from the user's whole test set."""
    return _ndcg(test, np.maximum(test.ratings, 0), lists, k)


def ndcg_binary(test: Interactions, lists: Lists, k: int) -> Array:
    """Return the nDCG in which every hit has the gain 1."""
    return _ndcg(test, (test.ratings > 0).astype(float), lists, k)


def ndcg_of_own_order(test: Interactions, lists: Lists, k: int) -> Array:
    """Return the nDCG with ratings as gains, whose ideal is the same list in its best order."""
    hits, weights = _hits(test, lists, k)
    users, gains = test.users[hits], np.maximum(test.ratings[hits], 0)
    found = np.bincount(users, gains * weights, lists.n_users)
    return where_measured(ratio(found, _ideal(users, gains, lists.n_users, k)), test, lists)


def ndcg_of_random_lists(dataset: Dataset, k: int) -> Array:
    """Return the exact expected nDCG of k items drawn from those that a model could recommend."""
    train, test, n_users = dataset.train, dataset.test, len(dataset.user_ids)
    trained = np.bincount(train.items, minlength=len(dataset.item_ids)) > 0
    unseen = trained.sum() - np.bincount(train.users, minlength=n_users)
    gains = _gains(test, n_users)
    mean_gain = ratio(np.bincount(test.users, gains * trained[test.items], n_users), unseen)
    summed_discounts = np.append(0, np.cumsum(discounts(k)))[np.minimum(unseen, k)]
    return ratio(mean_gain * summed_discounts, _ideal(test.users, gains, n_users, k))


def _ndcg(test: Interactions, gains: Array, lists: Lists, k: int) -> Array:
    hits, weights = _hits(test, lists, k)
    found = np.bincount(test.users[hits], gains[hits] * weights, lists.n_users)
    return where_measured(ratio(found, _ideal(test.users, gains, lists.n_users, k)), test, lists)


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
    return in_test, ranks_of(lists.offsets)[in_lists]


def where_measured(values: Array, test: Interactions, lists: Lists) -> Array:
    """Put NaN in place of the value of each user who has no list or no test ratings."""
    tested = np.bincount(test.users, minlength=lists.n_users) > 0
    return np.where(tested & (lists.lengths > 0), values, np.nan)


def _gains(test: Interactions, n_users: int) -> Array:
    """Return 2^(rating + 1) - 1, over a constant for each user so that play counts do not overflow."""
    top = np.zeros(n_users)
    np.maximum.at(top, test.users, test.ratings)
    gains = np.exp2(test.ratings + 1 - top[test.users]) - np.exp2(-top[test.users])
    return np.where(test.ratings > 0, gains, 0)


def _ideal(users: Array, gains: Array, n_users: int, k: int) -> Array:
    order = np.lexsort((-gains, users))
    ranks = ranks_of(offsets_of(np.bincount(users, minlength=n_users)))
    best = order[ranks < k]
    return np.bincount(users[best], gains[best] * discounts(k)[ranks[ranks < k]], n_users)


def ratio(top: Array, bottom: Array) -> Array:
    """Divide, and give 0 where `bottom` is 0."""
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)


NDCG = accuracy_metric(ndcg, "The usual nDCG", "usual nDCG")
NDCG_LINEAR = accuracy_metric(ndcg_linear, "nDCG with the rating as gain", "linear nDCG")
NDCG_BINARY = accuracy_metric(ndcg_binary, "nDCG with 1 as the gain of a hit", "binary nDCG")
NDCG_LIST = accuracy_metric(
    ndcg_of_own_order, "nDCG against the list's own best order", "own-order nDCG"
)
