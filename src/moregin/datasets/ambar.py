"""AMBAR (Gómez, Contreras, Boratto and Salamó): ratings of tracks by artists."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from moregin.core.errors import quoted
from moregin.core.notes import NONE, warn
from moregin.core.outline import Outline
from moregin.core.types import LABEL_ROLES, Dataset
from moregin.datasets.dataset_files import DatasetFiles
from moregin.datasets.item_tables import other_texts, text_column
from moregin.datasets.providers import PREFIX
from moregin.datasets.ratings import STANDARD, Cleaning
from moregin.datasets.source import DOWNLOADED, Folder, Inputs, Source
from moregin.datasets.users import with_user_attributes
from moregin.files import cells
from moregin.files.columns import ColumnNames
from moregin.files.table import Table

log = logging.getLogger(__name__)

FOLDER = Folder(
    "AMBAR",
    {"": "davidcontrerasaguilar/AMBAR/511bb75c2f700000c58d555ad999bf7ebc0ea375/data/AMBAR"},
    {
        "ratings": ("ratings_info.csv", "5a85c1ae15e8b5455439a7b49bb1851b46ec59aa"),
        "items": ("tracks_info.csv", "124eb6b4e76e019bea6e7aee1557449780de4c83"),
        "providers": ("artists_info.csv", "b844fca0a53d53ed3b10ba5b6f3d03d32d3202de"),
        "users": ("users_info.csv", "679e3788be251e124e639b34f6ea7ae79d4133c0"),
    },
)
COLUMNS = {
    "item": "track_id",
    "provider": "artist_id",
    "groups": "continent",
    "categories": "category_styles",
}
STYLES = ("styles", "category_styles")  # Both tracks and artists have these.
ARTIST_ATTRIBUTES = ("gender", "country", "continent", *(PREFIX + name for name in STYLES))
ITEM_COLUMNS = (*LABEL_ROLES, "artist_id", "duration", *STYLES, *ARTIST_ATTRIBUTES)
USER_ATTRIBUTES = ("country", "gender", "continent")
UNKNOWN = "None"  # Earlier versions write this for a user's country, and later ones nothing.


@dataclass(frozen=True)
class Keys:
    """`folder` holds AMBAR's four files, or is the word `downloaded`."""

    folder: str = DOWNLOADED


def inputs(keys: Keys, _: str) -> Inputs:
    """Return the paths of the ratings, the tracks, the artists and the users."""
    return Inputs(FOLDER.paths(keys.folder))


def read(files: Mapping[str, str], columns: ColumnNames, cleaning: Cleaning = STANDARD) -> Dataset:
    """Join the ratings to the tracks, their artists and the users."""
    tables = DatasetFiles(files, {**COLUMNS, **columns})
    return with_user_attributes(tables.dataset(tables.ratings(), cleaning), _mended(tables.users()))


def _mended(users: Table) -> Table:
    """Empty the cells that say nothing, and those in which the rows of one id disagree."""
    ids = cells.ids(users, "user")
    others, disputed = {}, np.zeros(len(users), bool)
    for name, texts in other_texts(users, "|").items():
        values = ["", *("" if text == UNKNOWN else text for text in texts.values)]
        differs = np.isin(ids.codes, ids.codes[ids.disagreeing(texts.codes)])
        others[name] = text_column(values, np.where(differs, 0, texts.codes + 1))
        disputed |= differs
    if names := [ids.values[code] for code in np.unique(ids.codes[disputed])]:
        warn(
            log,
            f"{users.source}: {len(names):,} users have rows that disagree, and those values count "
            f"as unknown",
            NONE,
            f": {quoted(names, 3)}",
        )
    return replace(users, others=others)


def outline(*_: object) -> Outline:
    """Name the columns, which are fixed. Their labels depend on the filter."""
    return Outline(dict.fromkeys(ITEM_COLUMNS), dict.fromkeys(USER_ATTRIBUTES), timed=False)


SOURCE = Source(
    Keys,
    inputs,
    read,
    outline,
    path_keys={"folder": (DOWNLOADED,)},
    downloads=FOLDER.downloads,
    caveat="random split",
)
