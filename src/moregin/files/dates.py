"""Dates that are written as text."""

import re
import warnings
from typing import Any

import numpy as np
import pyarrow.compute as pc

from moregin.core.errors import KeyedError
from moregin.core.types import Array

NAMED_UTC = r"(?i)\s*\[?(?:UTC|GMT)\]?([+-][\d:]+)?$"
YEAR_FIRST = r"^\d{4}[-/.]?\d\d?[-/.]?\d"
YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})\b,?"
MONTH_NAMED = r"(?i)(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*\b\d{4}\b"


def readings(text: Any, stated_format: str | None = None) -> list[Array]:
    """Return the seconds since 1970 of an Arrow column, with NaN for a cell that is no date.

    There are two results if day-first and month-first both fit equally well, and otherwise one.
    """
    if stated_format:
        try:
            return [_seconds(text, stated_format)]
        except (ValueError, re.error) as error:
            raise KeyedError(["time_format"], str(error)) from None
    text, first = pc.replace_substring_regex(text, NAMED_UTC, r"\1"), text[0].as_py()
    if re.match(YEAR_LAST, first):
        # Nobody writes the month first with dots.
        orders = [r"\3-\2-\1"] if re.match(r"\d+\.", first) else [r"\3-\2-\1", r"\3-\1-\2"]
        found = [_iso(pc.replace_substring_regex(text, YEAR_LAST, order)) for order in orders]
        fewest = min(np.isnan(seconds).sum() for seconds in found)
        return [seconds for seconds in found if np.isnan(seconds).sum() == fewest]
    if re.search(MONTH_NAMED, first):
        return [_seconds(_only(text, MONTH_NAMED), "mixed")]
    return [_iso(text)]


def _iso(text: Any) -> Array:
    return _seconds(_only(text, YEAR_FIRST), "ISO8601")


def _only(text: Any, pattern: str) -> Any:
    """Blank the cells that do not match, since pandas also reads "now", and a year alone."""
    return pc.if_else(pc.match_substring_regex(text, pattern), text, None)


def _seconds(text: Any, form: str) -> Array:
    import pandas as pd

    with warnings.catch_warnings(action="ignore"):
        dates = pd.to_datetime(text.to_pandas(), format=form, utc=True, errors="coerce")
    return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
