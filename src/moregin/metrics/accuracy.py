"""The two nDCGs, for each user. NaN marks a user without a list or without test ratings."""

import numpy as np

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


def ndcgs(test: Interactions, lists: Lists, k: int) -> tuple[Array, Array]:
    """The paper's `ndcg_list` and the usual `ndcg`, of lists no longer than k."""
    n_users = lists.n_users
    gains = _gains(test, n_users)
    _, in_lists, in_test = np.intersect1d(
        pair_keys(lists.users, lists.items),
        pair_keys(test.users, test.items),
        assume_unique=True,
        return_indices=True,
    )
    users, weights = test.users[in_test], discounts(k)[ranks_of(lists.offsets)[in_lists]]
    hit_ratings = np.maximum(test.ratings[in_test], 0)
    of_list = _ratio(
        np.bincount(users, hit_ratings * weights, n_users), _ideal(users, hit_ratings, n_users, k)
    )
    usual = _ratio(
        np.bincount(users, gains[in_test] * weights, n_users), _ideal(test.users, gains, n_users, k)
    )
    measured = (np.bincount(test.users, minlength=n_users) > 0) & (lists.lengths > 0)
    return np.where(measured, of_list, np.nan), np.where(measured, usual, np.nan)


def ndcg_of_random_lists(dataset: Dataset, k: int) -> Array:
    """The exact expectation, for k items drawn from those that a model could recommend."""
    train, test, n_users = dataset.train, dataset.test, len(dataset.user_ids)
    trained = np.bincount(train.items, minlength=len(dataset.item_ids)) > 0
    unseen = trained.sum() - np.bincount(train.users, minlength=n_users)
    gains = _gains(test, n_users)
    mean_gain = _ratio(np.bincount(test.users, gains * trained[test.items], n_users), unseen)
    summed_discounts = np.append(0, np.cumsum(discounts(k)))[np.minimum(unseen, k)]
    return _ratio(mean_gain * summed_discounts, _ideal(test.users, gains, n_users, k))


def _gains(test: Interactions, n_users: int) -> Array:
    """2^(rating + 1) - 1, over a constant for each user so that play counts do not overflow."""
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
