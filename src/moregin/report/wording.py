"""Lists and numbers in the words of a sentence."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple


class Finding(NamedTuple):
    """A few words in bold, the text that goes on from them, and where to read more."""

    lead: str
    text: str
    link: str = ""


def listed(words: Iterable[str], last: str = "and") -> str:
    """Join words as in "a, b and c"."""
    *others, final = words
    return f"{', '.join(others)} {last} {final}" if others else final


def counted(count: int, noun: str) -> str:
    """Count a noun, as in "1 model" and "2 models"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def how_many(count: int, total: int, noun: str = "model") -> str:
    """Say how many of all, as in "3 of 5 models"."""
    if count == total:
        return {1: f"the one {noun}", 2: f"both {noun}s"}.get(total, f"all {total} {noun}s")
    if total == 1:
        return f"no {noun}"
    return f"{count or 'none'} of {counted(total, noun)}"


def percent_range(shares: Collection[float]) -> str:
    """Give the span of some shares, as in "85% to 88%"."""
    return " to ".join(dict.fromkeys(f"{share:.0%}" for share in (min(shares), max(shares))))


def capitalized(text: str) -> str:
    """Begin with a capital, unless the first word is a name such as "nDCG" or "recall@5"."""
    first, space, rest = text.partition(" ")
    is_word = re.fullmatch("[a-z'-]+:?", first)
    return (first.capitalize() if is_word else first) + space + rest


def settings_text(settings: Mapping[str, Any]) -> str:
    """Write settings as in "weight = 4, exposure = true"."""
    return ", ".join(
        f"{name} = {json.dumps(value, ensure_ascii=False, default=str)}"
        for name, value in settings.items()
    )
