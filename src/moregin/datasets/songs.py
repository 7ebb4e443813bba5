"""The MOReGIn paper's Songs data, a file that we have never seen.

So its columns are found by their usual names, and the paper's counts confirm the choice.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

from moregin.core.errors import InputError, quoted
from moregin.core.types import LABEL_ROLES, Dataset
from moregin.datasets.dataset_files import DatasetFiles
from moregin.datasets.ratings import STANDARD, Cleaning
from moregin.datasets.source import (
    CONFIGRE,
    DOWNLOADED,
    DOWNLOADS,
    GIT_BLOB,
    Download,
    Inputs,
    Source,
)
from moregin.datasets.users import USERS
from moregin.files import cells
from moregin.files.columns import ColumnNames, Layout, find_columns
from moregin.files.table import Table

log = logging.getLogger(__name__)

BLOB = "d0b085b6f5f31790bf0cf409b46155d9bbf04bc4"
PUBLIC_FILES = {
    "songs.csv": Download(f"{CONFIGRE}/Songs/songs.csv", GIT_BLOB, BLOB, 4 * 10**8, "songs_file")
}
# The other roles have the names that any table may give them.
USUAL_COLUMNS = {
    "item": ("item", "item_id", "song_id", "track_id", "song", "track"),
    "categories": ("categories", "category", "genre", "genres", "category_styles", "styles"),
}
NEEDED_ROLES = ("user", "item", "rating", *LABEL_ROLES)
PAPERS_COUNTS = {"ratings": 1_777_981, "users": 30_759, "songs": 16_380}
TOLERANCE = 0.02  # The paper gives 3,600 movies for a table of 3,662.
MOST_HEADERS = 50


@dataclass(frozen=True)
class Keys:
    """`songs_file` is a local copy of the authors' file, or the word `downloaded`."""

    songs_file: str = DOWNLOADED


def inputs(keys: Keys, _: str) -> Inputs:
    """Return the one file, which holds the songs' attributes on each row of ratings."""
    path = f"{DOWNLOADS}/songs.csv" if keys.songs_file == DOWNLOADED else keys.songs_file
    return Inputs({"ratings": path, "items": path})


def read(files: Mapping[str, str], columns: ColumnNames, cleaning: Cleaning = STANDARD) -> Dataset:
    """Read the file, and refuse it, quoting its header, unless it fits the paper's description."""
    tables = DatasetFiles(files, {**USUAL_COLUMNS, **columns})
    by_user = tables.table("ratings", USERS)  # If even this fails, its error quotes the header.
    names = [*by_user.headers.values(), *by_user.others]
    header = quoted(names, MOST_HEADERS)
    try:
        needed = tuple(role for role in NEEDED_ROLES if columns.get(role, role))
        find_columns(by_user.source, names, Layout(needed), tables.columns)
        ratings = tables.ratings()
        _check_counts(ratings["ratings"])
        dataset = tables.dataset(ratings, cleaning)
    except InputError as error:
        raise InputError(
            f"{error}. The file's header has {header}. To read it with other settings, or without "
            "the check of its counts, give it as your own data, as configs/songs.yaml does"
        ) from None
    if dataset.train.times is None:
        log.warning(f"{files['ratings']}: none of the columns {header} is taken for a timestamp")
    return dataset


def _check_counts(ratings: Table) -> None:
    distinct = (len(cells.ids(ratings, role).values) for role in ("user", "item"))
    found = dict(zip(PAPERS_COUNTS, (len(ratings), *distinct), strict=True))
    ours, theirs = (
        ", ".join(f"{count:,} {what}" for what, count in counts.items())
        for counts in (found, PAPERS_COUNTS)
    )
    difference = (
        f"{ratings.source}: with users in {ratings.headers['user']!r} and songs in "
        f"{ratings.headers['item']!r} it has {ours}, and the paper's Songs has {theirs}"
    )
    if any(abs(found[what] / count - 1) > TOLERANCE for what, count in PAPERS_COUNTS.items()):
        raise InputError(f"{difference}. If those columns are wrong, name others under `columns`")
    if found != PAPERS_COUNTS:
        log.warning(difference)


SOURCE = Source(
    Keys,
    inputs,
    read,
    path_keys={"songs_file": (DOWNLOADED,)},
    downloads=PUBLIC_FILES,
    caveat="unverified",
)
