"""Metrics that count the relevant test items in a list, with a value for each user.

A hit counts the same whatever its rating, and a user with no relevant test rating scores 0.
"""

import numpy as np

from moregin.core.types import Array, Interactions, Lists, ranks_in_rows, start_offsets
from moregin.metrics.accuracy import accuracy_metric, listed_rows, ratio


def precision(test: Interactions, lists: Lists, k: int) -> Array:
    """Return the share of the k places that hold a hit."""
    return _hit_counts(test, lists) / k


def recall(test: Interactions, lists: Lists, _: int) -> Array:
    """Return the share of the user's relevant test items that are listed."""
    return ratio(_hit_counts(test, lists), _relevant_counts(test, lists))


def hit_rate(test: Interactions, lists: Lists, _: int) -> Array:
    """Return 1 for a list with a hit, and 0 for one without."""
    return _hit_counts(test, lists) > 0


def reciprocal_rank(test: Interactions, lists: Lists, _: int) -> Array:
    """Return 1 over the rank of the first hit, or 0 without one."""
    users, ranks = _hits(test, lists)
    best = np.zeros(lists.n_users)
    np.maximum.at(best, users, 1 / ranks)
    return best


def average_precision(test: Interactions, lists: Lists, _: int) -> Array:
    """Return the summed precision at each hit's rank, over the number of relevant test items."""
    users, ranks = _hits(test, lists)
    hits_so_far = ranks_in_rows(start_offsets(np.bincount(users))) + 1
    summed = np.bincount(users, hits_so_far / ranks, lists.n_users)
    return ratio(summed, _relevant_counts(test, lists))


def _hits(test: Interactions, lists: Lists) -> tuple[Array, Array]:
    """Return each hit's user and its rank from 1, in order of user and then of rank."""
    rows, ranks = listed_rows(test, lists)
    hit = test.ratings[rows] > 0
    users, ranks = test.users[rows[hit]], ranks[hit] + 1
    order = np.lexsort((ranks, users))
    return users[order], ranks[order]


def _hit_counts(test: Interactions, lists: Lists) -> Array:
    return np.bincount(_hits(test, lists)[0], minlength=lists.n_users)


def _relevant_counts(test: Interactions, lists: Lists) -> Array:
    return np.bincount(test.users[test.ratings > 0], minlength=lists.n_users)


PRECISION = accuracy_metric(precision, "Precision", "precision")
RECALL = accuracy_metric(recall, "Recall", "recall")
HIT_RATE = accuracy_metric(hit_rate, "Hit rate", "hit rate")
MRR = accuracy_metric(reciprocal_rank, "Mean reciprocal rank", "MRR")
MAP = accuracy_metric(average_precision, "Mean average precision", "MAP")
