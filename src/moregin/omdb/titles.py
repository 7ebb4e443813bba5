"""MovieLens titles, and whether an answer from OMDb is the same film."""

import html
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

ARTICLES = "the|a|an|la|le|les|l'|il|el|los|las|der|die|das|det|den|un|une|i|o"
NUMBERS = {
    word: str(value)
    for words in (
        "i ii iii iv v vi vii viii ix x",
        "one two three four five six seven eight nine ten",
    )
    for value, word in enumerate(words.split(), 1)
}
YEARS_APART = 1  # a premiere and a release often straddle a new year
MISSPELLING = 0.9


@dataclass(frozen=True)
class Film:
    names: tuple[str, ...]  # the main one first
    year: int | None

    @staticmethod
    def of(title: str) -> "Film":
        """From such as "Seven (Se7en) (1995)" or "Matrix, The (1999)"."""
        title = html.unescape(title).strip()
        dated = re.fullmatch(r"(.*?)\s*\((\d{4})\)", title)
        rest, others = dated[1] if dated else title, []
        while trailing := re.fullmatch(r"(.+?)\s*\((?:a\.k\.a\.?\s*)?([^()]+)\)", rest):
            rest = trailing[1]
            others.append(trailing[2])
        names = (_article_first(name) for name in (rest, *reversed(others)))
        return Film(tuple(names), int(dated[2]) if dated else None)

    def is_answered_by(self, answer: Mapping[str, Any], linked: bool) -> bool:
        """An answer to the film's own IMDb id (`linked`) may add to the title or misspell it.
        One found by a search has nothing else to vouch for it, and must match in full."""
        year = re.match(r"\d{4}", str(answer.get("Year", "")))
        if not year or self.year is None or abs(int(year[0]) - self.year) > YEARS_APART:
            return False
        theirs = _words(str(answer.get("Title", "")))
        if linked and answer.get("Type") != "series":
            return any(_alike(_words(name), theirs) for name in self.names)
        same = any("".join(_words(name)) == "".join(theirs) for name in self.names)
        return same and (linked or answer.get("Type", "movie") == "movie")


def _article_first(name: str) -> str:
    moved = re.fullmatch(rf"(.+), ({ARTICLES})", name.strip(), re.IGNORECASE)
    return (
        f"{moved[2]} {moved[1]}".replace("' ", "'", moved[2].endswith("'"))
        if moved
        else name.strip()
    )


def _words(title: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", html.unescape(title).casefold().replace("&", " and "))
    words = re.findall(
        r"[^\W_]+", "".join(c for c in plain if not unicodedata.combining(c) and c not in "'’")
    )
    kept = [word for word in words if word not in ("the", "a", "an", "part")] or words
    return [NUMBERS.get(word, word) for word in kept]


def _alike(ours: list[str], theirs: list[str]) -> bool:
    if "".join(ours) == "".join(theirs):
        return True
    # A sequel differs from its predecessor by little but a number; so does a film's "making of".
    numbers = [[word for word in words if word.isdigit()] for words in (ours, theirs)]
    if numbers[0] != numbers[1] or ("making" in theirs) != ("making" in ours):
        return False
    short, long = sorted((ours, theirs), key=len)
    if short and short in (long[: len(short)], long[-len(short) :]):
        return True
    return SequenceMatcher(None, "".join(ours), "".join(theirs)).ratio() >= MISSPELLING
