"""Grids: settings in which a list stands for several values to choose from."""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from typing import Any

from moregin.components.settings import takes_list, validated
from moregin.core import limits
from moregin.core.errors import KeyedError


def grid_points(settings: Callable[..., Any], given: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the checked values of every distinct combination, with the first ones first."""
    options = {key: _options(settings, key, value) for key, value in given.items()}
    if (size := math.prod(map(len, options.values()))) > limits.GRID_POINTS:
        raise KeyedError([], f"{size:,} grid points is above the limit of {limits.GRID_POINTS}")
    points = (
        checked_point(settings, dict(zip(options, combination, strict=True)))
        for combination in itertools.product(*options.values())
    )
    return list({repr(point): point for point in points}.values())


def checked_point(settings: Callable[..., Any], values: dict[str, Any]) -> dict[str, Any]:
    """Check one value for each setting, and return them as a job is given them."""
    settings(**(checked := validated(settings, values)))
    # A user's function checks its values again in the job, into types that only it knows.
    return checked if is_dataclass(settings) else values


def _options(settings: Callable[..., Any], key: str, value: Any) -> list[Any]:
    if not isinstance(value, list):
        return [value]
    if takes_list(settings, key):
        return value if value and all(isinstance(held, list) for held in value) else [value]
    if not value:
        cause = (
            "a list is a grid search, and cannot be empty. If the list is the value, annotate the "
            "function's parameter as a list"
        )
        raise KeyedError([key], cause)
    return value
