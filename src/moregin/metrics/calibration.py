"""How far the categories of users' lists lie from those that they rated.

Calibration comes from Steck (2018), "Calibrated recommendations", and its measure as a sum of
absolute differences from Gómez, Contreras, Boratto and Salamó (2024).
"""

import numpy as np

from moregin.components import Context, Metric
from moregin.core.types import Array, Lists
from moregin.core.user_shares import UserShares


def measured_users(lists: Lists, context: Context) -> Array:
    """Tell who counts: all with a list, and all who are tested, so that skipping gains nothing."""
    return (lists.lengths > 0) | context.data.tested_users()


def category_disparities(lists: Lists, context: Context) -> Array:
    """Return each category's share of a list minus its user's propensity, as a mean over users."""
    users, targets = measured_users(lists, context), context.targets
    n_categories = len(targets.categories.names)
    found = UserShares.of_lists(targets.categories, lists).mean(users, n_categories)
    return found - targets.user_shares.mean(users, n_categories)


def _of_the_average_user(lists: Lists, context: Context, _: object) -> float:
    return float(np.abs(category_disparities(lists, context)).sum())


def _of_each_user(lists: Lists, context: Context, _: object) -> Array:
    targets = context.targets
    distances = targets.user_shares.distances(UserShares.of_lists(targets.categories, lists))
    return np.where(measured_users(lists, context), distances, np.nan)


DELTA_GENRE = Metric(
    _of_the_average_user,
    "lower",
    "ΔGenre: miscalibration of the average user",
    "ΔGenre",
    needs=["categories"],
)
USER_MISCALIBRATION = Metric(
    _of_each_user,
    "lower",
    "Miscalibration of each user",
    "user miscalibration",
    needs=["categories"],
)
