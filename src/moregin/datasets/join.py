"""A dataset's files, joined into one `Dataset`."""

import logging
from collections.abc import Mapping

from moregin.core import Dataset
from moregin.datasets import movielens
from moregin.datasets.catalogue import ITEMS, catalogue_of
from moregin.datasets.ratings import RATINGS, dataset_of
from moregin.datasets.sources import SOURCES
from moregin.files.checksums import checksum
from moregin.files.columns import ColumnNames
from moregin.files.table import read_table

log = logging.getLogger(__name__)


def join(files: Mapping[str, str], columns: ColumnNames, separator: str) -> Dataset:
    """From `ratings` and `items`, which may be one file; or MovieLens's, with `continents`."""
    if "movies" in files:
        movies = movielens.read_movies(files["movies"])
        items = movielens.item_table(
            movies, movielens.read_continents(files["continents"]), columns
        )
        ratings = movielens.read_ratings(files["ratings"])
        if checksum(files["continents"]) == SOURCES["authors-continents.csv"].digest:
            log.warning(
                f"{files['continents']} is the authors' table, which gives the paper's cells. Its "
                "rows do not seem to belong to their movies; docs/reproducing.md has the evidence"
            )
    else:
        items = read_table(files["items"], ITEMS, columns)
        ratings = read_table(files["ratings"], RATINGS, columns)
    dataset = dataset_of(catalogue_of(items, separator), ratings, names=columns)
    log.info(
        f"Joined {len(dataset.train):,} ratings, {len(dataset.user_ids):,} users and "
        f"{len(dataset.item_ids):,} items, in {len(dataset.groups.names)} groups and "
        f"{len(dataset.categories.names)} categories"
    )
    return dataset
