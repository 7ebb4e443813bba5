"""The files without a header whose columns can be told from their first rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

TEXT, WHOLE = r".+", r"\d+"
NUMBER = r"(?i:[+-]?((\d+[.,]?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan))"
TIME = r"\d{9,}(\.\d*)?|\d+[-/.]\d+[-/.]\d+.*"  # epoch seconds since 1973, or a date.
GENRES_100K = (
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime"),
    *("Documentary", "Drama", "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance"),
    *("Sci-Fi", "Thriller", "War", "Western"),
)


@dataclass(frozen=True)
class Shape:
    """Each column's name, and a pattern that its cells match.

    With `file_name`, it applies only to a file whose name holds that word.
    """

    columns: Mapping[str, str]
    file_name: str = ""

    def fits(self, row: Sequence[str]) -> bool:
        """Tell whether a row has this shape."""
        patterns = self.columns.values()
        return len(row) == len(patterns) and all(map(re.fullmatch, patterns, map(str.strip, row)))


PAIR = {"user": TEXT, "item": TEXT}
TREC = {"user": TEXT, "iteration": "[Qq]?0", "item": TEXT}

# Where several shapes fit a file equally well, the first of them counts.
OF_RATINGS = (
    Shape(TREC | {"iteration": NUMBER, "rating": NUMBER}, file_name="qrel"),
    Shape(TREC | {"rating": r"-?\d{1,6}(\.\d+)?"}),
    Shape(PAIR | {"timestamp": TIME, "rating": r"-?\d{1,6}([.,]\d+)?"}),
    Shape(PAIR | {"rating": NUMBER, "timestamp": r".*\d.*"}),
    Shape(PAIR | {"timestamp": TIME}),
    Shape(PAIR | {"rating": NUMBER}),
    Shape(PAIR),
)
OF_LISTS = (
    Shape(TREC | {"iteration": r"[Qq]?\d+", "rank": NUMBER, "score": NUMBER, "run": TEXT}),
    Shape(TREC | {"rank": NUMBER, "score": NUMBER}),
    Shape(PAIR | {"score": NUMBER}),
    Shape(PAIR),
)
# MovieLens's movies.dat and u.item, and then its users.dat and u.user.
OF_ITEMS = (
    Shape({"item": WHOLE, "title": r".*\(\d{4}\)", "categories": ".*"}),
    Shape({"item": WHOLE, "title": TEXT, "categories": ".*"}, file_name="movies.dat"),
    Shape(
        {"item": WHOLE, **dict.fromkeys(("title", "released", "video_released", "url"), ".*")}
        | dict.fromkeys(GENRES_100K, "[01]")
    ),
)
OF_USERS = (
    Shape({"user": WHOLE, "gender": "[FM]", "age": WHOLE, "occupation": WHOLE, "zip": TEXT}),
    Shape({"user": WHOLE, "age": WHOLE, "gender": "[FM]", "occupation": TEXT, "zip": TEXT}),
)
