"""These metrics are two forms of nDCG (Järvelin and Kekäläinen 2002), with a value for each user.

NaN marks a user who has no list or no test ratings.
"""

import numpy as np

from moregin.components import Metric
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


def ndcg(test: Interactions, lists: Lists, k: int) -> Array:
    """Return the usual nDCG, whose ideal list comes from the user's whole test set."""
    (hits, weights), gains = _hits(test, lists, k), _gains(test, lists.n_users)
    found = np.bincount(test.users[hits], gains[hits] * weights, lists.n_users)
    return _where_measured(_ratio(found, _ideal(test.users, gains, lists.n_users, k)), test, lists)


def ndcg_of_own_order(test: Interactions, lists: Lists, k: int) -> Array:
    """Return the nDCG with ratings as gains, whose ideal is the same list in its best order."""
    hits, weights = _hits(test, lists, k)
    users, gains = test.users[hits], np.maximum(test.ratings[hits], 0)
    found = np.bincount(users, gains * weights, lists.n_users)
    return _where_measured(_ratio(found, _ideal(users, gains, lists.n_users, k)), test, lists)


def ndcg_of_random_lists(dataset: Dataset, k: int) -> Array:
    """Return the exact expected nDCG of k items drawn from those that a model could recommend."""
    train, test, n_users = dataset.train, dataset.test, len(dataset.user_ids)
    trained = np.bincount(train.items, minlength=len(dataset.item_ids)) > 0
    unseen = trained.sum() - np.bincount(train.users, minlength=n_users)
    gains = _gains(test, n_users)
    mean_gain = _ratio(np.bincount(test.users, gains * trained[test.items], n_users), unseen)
    summed_discounts = np.append(0, np.cumsum(discounts(k)))[np.minimum(unseen, k)]
    return _ratio(mean_gain * summed_discounts, _ideal(test.users, gains, n_users, k))


def _hits(test: Interactions, lists: Lists, k: int) -> tuple[Array, Array]:
    """Return the test rows that the lists hold, and the discount of each one's rank."""
    _, in_lists, in_test = np.intersect1d(
        pair_keys(lists.users, lists.items),
        pair_keys(test.users, test.items),
        assume_unique=True,
        return_indices=True,
    )
    return in_test, discounts(k)[ranks_of(lists.offsets)[in_lists]]


def _where_measured(values: Array, test: Interactions, lists: Lists) -> Array:
    tested = np.bincount(test.users, minlength=lists.n_users) > 0
    return np.where(tested & (lists.lengths > 0), values, np.nan)


def _gains(test: Interactions, n_users: int) -> Array:
    """Return 2^(rating + 1) - 1, over a constant for each user so that play counts do not overflow."""
    top = np.zeros(n_users)
    np.maximum.at(top, test.users, test.ratings)
    gains = np.exp2(test.ratings + 1 - top[test.users]) - np.exp2(-top[test.users])
    return np.where(test.ratings >= 0, gains, 0)


def _ideal(users: Array, gains: Array, n_users: int, k: int) -> Array:
    order = np.lexsort((-gains, users))
    ranks = ranks_of(offsets_of(np.bincount(users, minlength=n_users)))
    best = order[ranks < k]
    return np.bincount(users[best], gains[best] * discounts(k)[ranks[ranks < k]], n_users)


def _ratio(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)


NDCG = Metric(
    lambda lists, context, _: ndcg(context.data.test, lists, context.k),
    "higher",
    "The usual nDCG",
    "usual nDCG",
)
NDCG_LIST = Metric(
    lambda lists, context, _: ndcg_of_own_order(context.data.test, lists, context.k),
    "higher",
    "nDCG against the list's own best order",
    "own-order nDCG",
)
