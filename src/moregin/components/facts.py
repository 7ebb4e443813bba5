"""The facts that a user's re-ranker reports in its frame's `attrs`."""

import logging
import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from moregin.components.checks import BadResult
from moregin.core.errors import quoted
from moregin.core.notes import NONE, warn

log = logging.getLogger(__name__)

APART = "own"
# The recount, the tuning and the job write these, and the report trusts them.
RESERVED = (
    *("misses", "shortfall", "calibration_shortfall", "ignored"),
    *("tuning", "notes", "sources", APART),
)


def parse_facts(attrs: Mapping[Hashable, Any]) -> dict[str, Any]:
    """Return the facts as JSON holds them, with those that have a reserved name kept apart."""
    facts: dict[str, Any] = {}
    for name, value in attrs.items():
        try:
            facts |= _as_json({name: value})
        except (ValueError, OverflowError, RecursionError) as error:
            cause = "it is nested without end" if isinstance(error, RecursionError) else error
            raise BadResult(
                f"attrs[{name!r}], which cannot be stored: {cause}. A fact is a finite number, "
                "text, a truth value, None, or a list or dict of those"
            ) from None
    if apart := {name: facts.pop(name) for name in RESERVED if name in facts}:
        warn(
            log,
            f"The re-ranker's attrs hold {quoted(apart)}, as moregin's own facts may. They are "
            f"kept under {APART!r}",
            NONE,
        )
        facts[APART] = apart
    return facts


def _as_json(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray | pd.Index):
        value = value.tolist()
    if isinstance(value, Mapping | pd.Series):
        held = {_as_json(str(key)): _as_json(inner) for key, inner in value.items()}
        if len(held) < len(value):
            raise ValueError("two of its keys are the same text")
        return held
    if isinstance(value, list | tuple):
        return [_as_json(inner) for inner in value]
    if isinstance(value, str):
        return value.encode().decode()  # Refuses what UTF-8 cannot hold.
    if not isinstance(value, int | float | None):
        raise ValueError(f"it holds a {type(value).__name__}")
    if value is not None and math.isinf(value):
        raise ValueError(f"it holds {value}")
    return None if value is None or math.isnan(value) else value
