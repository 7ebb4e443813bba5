"""These metrics measure how far the categories of users' lists lie from those that they rated.

Calibration comes from Steck (2018), "Calibrated recommendations", and its measure as a sum of
absolute differences from Gómez, Contreras, Boratto and Salamó (2024).
"""

import numpy as np

from moregin.components import Context, Metric
from moregin.core import Array, Lists
from moregin.targets import Targets
from moregin.user_shares import UserShares


def category_disparities(lists: Lists, targets: Targets) -> Array:
    """Return each category's share of a list minus its user's propensity, as a mean over users."""
    listed, n_categories = lists.lengths > 0, len(targets.categories.names)
    found = UserShares.of_lists(targets.categories, lists).mean(listed, n_categories)
    return found - targets.user_shares.mean(listed, n_categories)


def _of_the_average_user(lists: Lists, context: Context, _: object) -> float:
    return float(np.abs(category_disparities(lists, context.targets)).sum())


def _of_each_user(lists: Lists, context: Context, _: object) -> Array:
    targets = context.targets
    distances = targets.user_shares.distances(UserShares.of_lists(targets.categories, lists))
    return np.where(lists.lengths > 0, distances, np.nan)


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
