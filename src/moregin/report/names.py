"""The figures' names and captions, and what metrics measure. Light to import, for the Snakefile."""

from collections.abc import Mapping
from typing import Any

ACCURACY, FAIRNESS, CALIBRATION, OTHER = ASPECTS = "Accuracy", "Fairness", "Calibration", "Other"
# A figure draws at most this many groups or categories, the largest first. Its CSV file has all.
MOST_LABELS, MOST_COLUMNS = 20, 6
TARGETS = {
    "training": "its share of the training ratings",
    "catalogue": "its share of the catalogue",
    "equal": "an equal share",
    "": "a stated share",
}
AIM_CAPTION = (
    "{aim.name}: the share of {aim.counted} under each re-ranker. The dashed line is the target, "
    "floor or cap, and shading is beyond a floor or a cap. Each panel has its own scale."
)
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
NEEDS = {
    "figure1_representation": ("groups",),
    "figure1_propensity": ("groups", "categories"),
    "figure2_disparity": ("groups",),
    "figure2_miscalibration": ("categories",),
    "trade_off": ("categories",),
    "trade_off_fairness": ("groups",),
    "miscalibration_spread": ("categories",),
}


def lacking_columns(figure: str, description: Mapping[str, Any]) -> list[str]:
    """Name the columns that a figure needs and the described dataset lacks."""
    if is_of_an_aim(figure) and not description["aims"]:
        return ["groups"]  # Without them, the default aim lapses.
    return [role for role in NEEDS.get(figure, ()) if not description[role]]


def metric_figure(metric: str) -> str:
    """Name the figure of one metric."""
    return f"metric_{metric}"


def aim_figure(number: int) -> str:
    """Name the figure of an aim, counted from 1."""
    return f"aim_{number}"


def is_of_an_aim(figure: str) -> bool:
    """Tell whether `aim_figure` gave a name."""
    return figure.startswith("aim_")
