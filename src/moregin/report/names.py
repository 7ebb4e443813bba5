"""The figures' names and captions, and what metrics measure. Light to import, for the Snakefile."""

from collections.abc import Mapping
from typing import Any

ACCURACY, FAIRNESS, CALIBRATION, OTHER = ASPECTS = "Accuracy", "Fairness", "Calibration", "Other"
# A figure draws this many groups or categories, the largest first. Its CSV file has all.
MOST_LABELS, MOST_COLUMNS = 20, 6
CAPTIONS = {
    "figure1_representation": "Each group's share of the training ratings.",
    "figure1_propensity": (
        "What the average user rated, by category and by the group that the items come from. A "
        "blank is under 0.05%."
    ),
    "figure2_disparity": (
        "Each group's share of the lists minus its target, as ΔTotal counts it. Each panel has its own "
        "scale."
    ),
    "figure2_miscalibration": (
        "A category's share of a user's list minus its share of their ratings, as a mean over "
        "users; 0 is calibrated. Each panel has its own scale."
    ),
    "trade_off": (
        "{primary} against each user's miscalibration; up and to the left is better. Each panel has "
        "its own scales."
    ),
    "trade_off_fairness": (
        "{primary} against ΔTotal; up and to the left is better. Each panel has its own scales."
    ),
    "miscalibration_spread": (
        "How miscalibration is spread over users: median, middle half, and 5th to 95th percentile."
    ),
}
TRADE_OFFS = ("trade_off", "trade_off_fairness")
OF_THE_DATA = ("figure1_representation", "figure1_propensity")  # The others are of the lists.
MOST_DRAWN = {
    "figure1_representation": {"groups": MOST_LABELS},
    "figure1_propensity": {"groups": MOST_COLUMNS, "categories": MOST_LABELS},
    "figure2_disparity": {"groups": MOST_LABELS},
    "figure2_miscalibration": {"categories": MOST_LABELS},
}
NEEDS = {
    **{figure: tuple(most) for figure, most in MOST_DRAWN.items()},
    "trade_off": ("categories",),
    "trade_off_fairness": ("groups",),
    "miscalibration_spread": ("categories",),
}


def lacking_columns(figure: str, description: Mapping[str, Any]) -> list[str]:
    """Name the columns that a figure needs and the described dataset lacks."""
    return [role for role in NEEDS.get(figure, ()) if not description[role]]


def metric_figure(metric: str) -> str:
    """Name the figure of one metric."""
    return f"metric_{metric}"
