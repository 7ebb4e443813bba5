"""MovieLens titles, and whether OMDb's answer is the same film."""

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
MAX_YEARS_APART = 1  # A premiere and a release often fall in different years.
MIN_SIMILARITY = 0.9  # Titles this similar are taken to differ only in spelling.


@dataclass(frozen=True)
class Film:
    """A film's names, with the main one first, and its year if it is known."""

    names: tuple[str, ...]
    year: int | None

    @staticmethod
    def of(title: str) -> "Film":
        """Parse a MovieLens title, such as "Seven (Se7en) (1995)" or "Matrix, The (1999)"."""
        title = html.unescape(title).strip()
        dated = re.fullmatch(r"(.*?)\s*\((\d{4})\)", title)
        rest, others = dated[1] if dated else title, []
        while trailing := re.fullmatch(r"(.+?)\s*\((?:a\.k\.a\.?\s*)?([^()]+)\)", rest):
            rest = trailing[1]
            others.append(trailing[2])
        names = (_article_first(name) for name in (rest, *reversed(others)))
        return Film(tuple(names), int(dated[2]) if dated else None)

    def is_answered_by(self, answer: Mapping[str, Any], linked: bool) -> bool:
        """Tell whether OMDb's answer describes this film, judging by its title and year.

        `linked` says that the query was the film's own IMDb id. Such an answer may add a subtitle
        or misspell the title. An answer to a search has no other evidence, and must match in full.
        """
        year = re.match(r"\d{4}", str(answer.get("Year", "")))
        if not year or self.year is None or abs(int(year[0]) - self.year) > MAX_YEARS_APART:
            return False
        theirs = html.unescape(str(answer.get("Title", "")))
        if linked and answer.get("Type") != "series":
            return any(_alike(name, theirs) for name in self.names)
        same = any(_letters(name) == _letters(theirs) for name in self.names)
        return same and (linked or answer.get("Type", "movie") == "movie")


def _article_first(name: str) -> str:
    """Move a trailing article to the front, so that "Matrix, The" becomes "The Matrix"."""
    moved = re.fullmatch(rf"(.+), ({ARTICLES})", name.strip(), re.IGNORECASE)
    if not moved:
        return name.strip()
    return moved[2] + moved[1] if moved[2].endswith("'") else f"{moved[2]} {moved[1]}"


def _words(title: str) -> list[str]:
    """Split a title into normalised words.

    Case, accents, punctuation, English articles and "part" are dropped, and the numbers up to ten
    become digits.
    """
    plain = unicodedata.normalize("NFKD", title.casefold().replace("&", " and "))
    words = re.findall(
        r"[^\W_]+", "".join(c for c in plain if not unicodedata.combining(c) and c not in "'’")
    )
    kept = [word for word in words if word not in ("the", "a", "an", "part")] or words
    return [NUMBERS.get(word, word) for word in kept]


def _letters(title: str) -> str:
    """Join a title's normalised words, so that spacing does not affect a comparison."""
    return "".join(_words(title))


def _parts(title: str) -> list[str]:
    """Return the normalised parts of a title that could each stand for the whole.

    They are the two sides of a subtitle, and what follows a maker's name, as "Harbour" does in "Ann
    Lee's Harbour".
    """
    return [
        _letters(part)
        for part in (*re.split(r":| - |, or ", title), re.sub(r"^.+? \S+'s ", "", title))
    ]


def _alike(ours: str, theirs: str) -> bool:
    """Tell whether two titles differ at most by a subtitle, a maker's name or a misspelling."""
    if _letters(ours) == _letters(theirs):
        return True
    # A sequel differs from its predecessor by little but a number; so does a film's "making of".
    marks = [
        [word for word in _words(title) if word.isdigit() or word == "making"]
        for title in (ours, theirs)
    ]
    if marks[0] != marks[1]:
        return False
    if _letters(ours) in _parts(theirs) or _letters(theirs) in _parts(ours):
        return True
    return SequenceMatcher(None, _letters(ours), _letters(theirs)).ratio() >= MIN_SIMILARITY
