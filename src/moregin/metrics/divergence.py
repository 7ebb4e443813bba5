"""Each user's miscalibration, as a divergence between two distributions.

The distributions are p, the user's shares of the categories in training, and q, those of the list.
The Kullback-Leibler form comes from Steck (2018), "Calibrated recommendations".
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from moregin.components import Context, Metric
from moregin.core.types import Array, Lists, entry_rows
from moregin.core.user_shares import UserShares
from moregin.metrics.calibration import measured_users

SMOOTHING = 0.01  # Steck mixes this much of p into q, so that the divergence is finite.


def _kullback_leibler(p: Array, q: Array) -> Array:
    return _relative_entropy(p, (1 - SMOOTHING) * q + SMOOTHING * p)


def _jensen_shannon(p: Array, q: Array) -> Array:
    mean = (p + q) / 2
    return (_relative_entropy(p, mean) + _relative_entropy(q, mean)) / (2 * np.log(2))


def _relative_entropy(p: Array, q: Array) -> Array:
    return p * np.log(np.divide(p, q, out=np.ones(len(p)), where=p > 0))


def _of_each_user(
    terms: Callable[[Array, Array], Array], lists: Lists, context: Context, _: object
) -> Array:
    """Sum a divergence's terms over the categories, for each measured user."""
    wanted, n_users = context.targets.user_shares, lists.n_users
    listed = UserShares.of_lists(context.targets.categories, lists)
    users = entry_rows(listed.offsets)
    p = np.append(wanted.values, 0)[wanted.find_cells(users, listed.categories)]
    # Where q is 0 a term is proportional to p, so the unlisted categories can count as one.
    unlisted = np.maximum(1 - np.bincount(users, p, n_users), 0)
    sums = np.bincount(users, terms(p, listed.values), n_users) + terms(unlisted, 0 * unlisted)
    # A list without any category counts as one that has none of the user's.
    sums += terms(0 * unlisted, (listed.lengths == 0).astype(float))
    return np.where(measured_users(lists, context), np.maximum(sums, 0), np.nan)


KL_MISCALIBRATION = Metric(
    partial(_of_each_user, _kullback_leibler),
    "lower",
    "Kullback-Leibler miscalibration of each user",
    "KL miscalibration",
    needs=["categories"],
)
JS_MISCALIBRATION = Metric(
    partial(_of_each_user, _jensen_shannon),
    "lower",
    "Jensen-Shannon miscalibration of each user",
    "JS miscalibration",
    needs=["categories"],
)
