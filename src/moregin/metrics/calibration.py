"""These metrics measure how far the categories of users' lists lie from those that they rated.

Calibration comes from Steck (2018), "Calibrated recommendations", and its measure as a sum of
absolute differences from Gómez, Contreras, Boratto and Salamó (2024).
"""

import numpy as np

from moregin.components import Context, Metric
from moregin.core import Array, Lists
from moregin.targets import Targets


def category_disparities(lists: Lists, targets: Targets) -> Array:
    """Return each category's share of a list minus its user's propensity, as a mean over users."""
    return _user_disparities(lists, targets)[lists.lengths > 0].mean(axis=0)


def _user_disparities(lists: Lists, targets: Targets) -> Array:
    return targets.categories.list_shares(lists) - targets.user_shares


def _of_the_average_user(lists: Lists, context: Context, _: object) -> float:
    return float(np.abs(category_disparities(lists, context.targets)).sum())


def _of_each_user(lists: Lists, context: Context, _: object) -> Array:
    distances = np.abs(_user_disparities(lists, context.targets)).sum(axis=1)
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
