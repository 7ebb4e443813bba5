"""This source reads a user's own tables of ratings and items, which may be one file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from moregin.core import Dataset
from moregin.datasets.catalogue import ITEMS, catalogue_of
from moregin.datasets.ratings import RATINGS, dataset_of
from moregin.datasets.source import Inputs, Source
from moregin.errors import KeyedError
from moregin.files.columns import ColumnNames
from moregin.files.table import read_table


@dataclass(frozen=True)
class Keys:
    """Without `items`, the ratings' file holds the items' columns too."""

    ratings: str | None = None
    items: str | None = None
    separator: str = "|"


def inputs(keys: Keys, _: str) -> Inputs:
    """Return the two tables."""
    if not keys.ratings:
        raise KeyedError([], "your own files need `ratings`")
    if not keys.separator:
        raise KeyedError(["separator"], "it cannot be empty")
    files = {"ratings": keys.ratings, "items": keys.items or keys.ratings}
    return Inputs(files, {"separator": keys.separator})


def read(files: Mapping[str, str], columns: ColumnNames, separator: str = "|") -> Dataset:
    """Join the ratings to the items."""
    items = read_table(files["items"], ITEMS, columns)
    ratings = read_table(files["ratings"], RATINGS, columns)
    if files["items"] == files["ratings"]:
        # A rating must not reach a model as an attribute of its item.
        taken = ratings.headers.values()
        others = {name: column for name, column in items.others.items() if name not in taken}
        items = replace(items, others=others)
    return dataset_of(catalogue_of(items, separator), ratings, names=columns)


SOURCE = Source(Keys, inputs, read, path_keys={"ratings": (), "items": ()})
