"""Steam's reviews (Kang and McAuley 2018): FairDiverse's part of them, with LeapRec's genres."""

import html
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from moregin.core.errors import InputError
from moregin.core.outline import Outline
from moregin.core.types import LABEL_ROLES, Dataset
from moregin.datasets.catalogue import ITEMS, build_catalogue
from moregin.datasets.item_tables import stacked
from moregin.datasets.ratings import RATINGS, STANDARD, Cleaning, build_dataset
from moregin.datasets.source import DOWNLOADED, Folder, Inputs, Source
from moregin.files import cells
from moregin.files.columns import ColumnNames
from moregin.files.table import Table, read_table, table_of_frame

FAIRDIVERSE = (
    "XuChen0427/FairDiverse/b2e241eb6e860bec8b48f9746a7bfb23203c5a5b/"
    "fairdiverse/recommendation/processed_dataset/steam"
)
LEAPREC = "jeon185/LeapRec/5ef5445bc551d7b8fa2496089589eee4efe9f2e3/data/steam"
FOLDER = Folder(
    "Steam",
    {"fairdiverse": FAIRDIVERSE, "leaprec": LEAPREC},
    {
        # No role is `train` or `test`, since we split the three parts anew.
        "early": ("fairdiverse/steam.train", "62504255e880c2f7e1268451d4854f36c27b919b"),
        "middle": ("fairdiverse/steam.valid.CTR", "8958cf624251e8b3e98355dd90bad6736dceb7a1"),
        "late": ("fairdiverse/steam.test.CTR", "dd656ec0ad11db5f753c2b1077be7a4ea63c01b0"),
        "publishers": ("fairdiverse/iid2pid.json", "c2f584151ae0d4d3fa688c59c5aaa683e9b0e482"),
        "titles": ("fairdiverse/iid2text.json", "3a125fb9794a2e89066fbfd2fffae02c7e0811b5"),
        "genre_names": ("leaprec/genres_dict.txt", "75bbf2b2716f7d65f5357b44ecd261859cd6a05a"),
        "genres": ("leaprec/item_genres.txt", "1de6fed56d6d1509a3e08349aa0f149275196794"),
        "names": ("leaprec/item_names.txt", "8b9eb14d26ac4566b4d76c0e388a86fb91ac2b2d"),
    },
)
PARTS = ("early", "middle", "late")
COLUMNS = {"item": "product_id", "rating": None, "groups": "publisher"}
REVIEWS = replace(RATINGS, required=(*RATINGS.required, "label"))
PYTHON_ESCAPE = re.compile(r"\\x[0-9a-f]{2}|\\u[0-9a-f]{4}")


@dataclass(frozen=True)
class Keys:
    """`steam_reviews` says which reviews count: `all`, or those of games `played` for ten hours."""

    steam_reviews: Literal["all", "played"] = "all"
    folder: str = DOWNLOADED


def inputs(keys: Keys, _: str) -> Inputs:
    """Return the paths of FairDiverse's five files and LeapRec's three."""
    return Inputs(FOLDER.paths(keys.folder), {"only_played": keys.steam_reviews == "played"})


def read(
    files: Mapping[str, str],
    columns: ColumnNames,
    cleaning: Cleaning = STANDARD,
    only_played: bool = False,
) -> Dataset:
    """Join the reviews to the games.

    A row's `history_behaviors` are left out. They repeat earlier rows, or else have no time.
    """
    names = {**COLUMNS, **columns}
    parts = [read_table(files[part], REVIEWS, names) for part in PARTS]
    reviews = replace(stacked(parts, "|"), source="Steam's reviews")
    catalogue = build_catalogue(_games(files, {**names, "item": "item"}))
    rated = _played(reviews) if only_played else reviews
    return build_dataset(catalogue, {"train": rated}, names, cleaning)


def _played(reviews: Table) -> Table:
    rows = np.flatnonzero(cells.numbers(reviews, "label"))
    columns = {role: column.take(rows) for role, column in reviews.columns.items()}
    return replace(reviews, columns=columns, others={}, place=lambda row: reviews.place(rows[row]))


def _games(files: Mapping[str, str], names: ColumnNames) -> Table:
    """Give each game its publisher and, by its title, its genres. Either may be missing."""
    import pandas as pd

    publishers, genres = _by_id(files["publishers"]), _genres_by_title(files)
    games = [
        {
            "item": game,
            "publisher": f"p{publishers[game]}" if game in publishers else "",
            "genres": genres.get(title := _plain_title(text), ""),
            "title": title,
        }
        for game, text in _by_id(files["titles"]).items()
    ]
    return table_of_frame(pd.DataFrame(games), "Steam's games", ITEMS, names)


def _genres_by_title(files: Mapping[str, str]) -> dict[str, str]:
    names, titles, codes = (_by_id(files[role]) for role in ("genre_names", "names", "genres"))
    genres: dict[str, str] = {}
    for game, title in titles.items():
        try:
            joined = html.unescape("|".join(names[code] for code in codes[game].split("|")))
        except KeyError:
            cause = f"game {game!r} has no genres, or one that {files['genre_names']} lacks"
            raise InputError(f"{files['genres']}: {cause}") from None
        if genres.setdefault(key := _plain_title(title), joined) != joined:
            genres[key] = ""  # Two games share the title, so it tells nothing.
    return genres


def _plain_title(text: str) -> str:
    """Spell a title as both sources can. FairDiverse's are Python literals less their apostrophes."""
    text = re.sub(r'^u"(.*)"$', r"\1", text)
    text = PYTHON_ESCAPE.sub(lambda escape: chr(int(escape[0][2:], 16)), text)
    return html.unescape(text).replace("'", "").strip()


def _by_id(path: str) -> dict[str, str]:
    """Read a JSON object, or the lines `ID,TEXT` under a header. That is no CSV: none is quoted."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        pairs = dict(json.loads(text) if path.endswith(".json") else _lines(text))
    except (TypeError, ValueError) as error:
        raise InputError(f"{path}: it is no table of ids and texts ({error})") from None
    if not pairs:
        raise InputError(f"{path}: there are no rows")
    return {key: str(value) for key, value in pairs.items()}


def _lines(text: str) -> Iterator[list[str]]:
    for number, line in enumerate(text.rstrip().split("\n")[1:], 2):
        if "," not in line:
            raise ValueError(f"line {number} has no comma")
        yield line.split(",", 1)


def outline(*_: object) -> Outline:
    """Name the columns, which are fixed."""
    return Outline(dict.fromkeys((*LABEL_ROLES, "publisher", "genres", "title")))


SOURCE = Source(
    Keys, inputs, read, outline, path_keys={"folder": (DOWNLOADED,)}, downloads=FOLDER.downloads
)
