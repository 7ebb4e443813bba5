"""This module names the figures and gives their captions. It is light, for the Snakefile."""

from collections.abc import Mapping
from typing import Any

METRIC_FIGURE = "metric_"
CAPTIONS = {
    "figure1_representation": "Each group's share of the training ratings.",
    "figure1_propensity": (
        "Users' propensity for each category, summed over users and split by the group that the "
        "items come from."
    ),
    "figure2_disparity": "A group's share of the lists minus its target, for every model; 0 is fair.",
    "figure2_miscalibration": (
        "A category's share of a user's list minus their propensity, as a mean over users; 0 is "
        "calibrated."
    ),
    "trade_off": (
        "Accuracy against each user's miscalibration, at the first seed; up and to the left is "
        "better. A line is a re-ranker as its weight varies. Each panel has its own vertical scale."
    ),
    "miscalibration_spread": (
        "How miscalibration is spread over users: median, middle half, and 5th to 95th percentile."
    ),
}
NEEDS = {
    "figure1_representation": ("groups",),
    "figure1_propensity": ("groups", "categories"),
    "figure2_disparity": ("groups",),
    "figure2_miscalibration": ("categories",),
    "trade_off": ("categories",),
    "miscalibration_spread": ("categories",),
}


def lacking_columns(figure: str, description: Mapping[str, Any]) -> list[str]:
    """Name the columns that a figure needs and the described dataset lacks."""
    return [role for role in NEEDS.get(figure, ()) if not description[role]]


def standard_figures() -> list[str]:
    """Name the figures that every experiment gets."""
    return list(CAPTIONS)


def metric_figure(metric: str) -> str:
    """Name the figure of one metric."""
    return METRIC_FIGURE + metric
