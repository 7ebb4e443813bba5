"""How much the lists concentrate on few items, or on popular ones.

The catalogue is all the dataset's items, whether or not they have training ratings.
"""

import numpy as np

from moregin.components import Context, Metric
from moregin.core.types import Array, Lists


def _coverage(lists: Lists, context: Context, _: object) -> float:
    """Return the share of the catalogue that is in at least one list."""
    return len(np.unique(lists.items)) / len(context.data.item_ids)


def _gini(lists: Lists, context: Context, _: object) -> float:
    """Return the Gini index of how often each item of the catalogue is listed."""
    n = len(context.data.item_ids)
    counts = np.sort(np.bincount(lists.items, minlength=n))
    return float((2 * np.arange(1, n + 1) - n - 1) @ counts / (n * counts.sum()))


def _popularity(lists: Lists, context: Context, _: object) -> Array:
    """Return the mean number of training ratings of the items in each user's list."""
    counts = np.bincount(context.data.train.items, minlength=len(context.data.item_ids))
    sums = np.bincount(lists.users, counts[lists.items], lists.n_users)
    return sums / np.where(lists.lengths > 0, lists.lengths, np.nan)


COVERAGE = Metric(_coverage, "higher", "Share of the catalogue that is listed", "item coverage")
GINI = Metric(_gini, "lower", "Gini index of how often items are listed", "Gini index")
POPULARITY = Metric(
    _popularity, "lower", "Mean number of training ratings of a listed item", "item popularity"
)
