"""These metrics measure how far the groups' shares of all lists lie from their targets.

Disparate visibility and exposure come from Gómez, Boratto and Salamó (2022), "Provider fairness
across continents in collaborative recommender systems".
"""

import numpy as np

from moregin.components import Context, Metric
from moregin.core import Array, Lists, discounts, ranks_of
from moregin.targets import Targets


def group_disparities(lists: Lists, targets: Targets, weights: Array | None = None) -> Array:
    """Return each group's share of the listed items, which may be weighted, minus its target."""
    groups = targets.groups
    return groups.shares(groups.tally(lists.items, weights)) - targets.group_shares


def _visibility(lists: Lists, context: Context, _: object) -> float:
    return float(np.abs(group_disparities(lists, context.targets)).sum())


def _exposure(lists: Lists, context: Context, _: object) -> float:
    weights = discounts(context.k)[ranks_of(lists.offsets)]
    return float(np.abs(group_disparities(lists, context.targets, weights)).sum())


DELTA_TOTAL = Metric(
    _visibility, "lower", "ΔTotal: disparate visibility of the groups", "ΔTotal", needs=["groups"]
)
DELTA_EXPOSURE = Metric(
    _exposure, "lower", "Disparate exposure of the groups", "ΔExposure", needs=["groups"]
)
