"""This module takes a split that a dataset brings along, and reports where its parts overlap."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from moregin.core import Dataset, Interactions
from moregin.datasets.catalogue import Catalogue
from moregin.datasets.ratings import dataset_of
from moregin.errors import InputError, quoted
from moregin.files import cells
from moregin.files.columns import ColumnNames
from moregin.files.table import Table

log = logging.getLogger(__name__)

PARTS = ("train", "validation", "test")
EFFECTS_OF_OVERLAP = {
    "train": "a model that leaves out what a user has rated cannot find them",
    "validation": "a grid search chooses on ratings that are tested too",
}


def given_split(catalogue: Catalogue, tables: Mapping[str, Table], names: ColumnNames) -> Dataset:
    """Build a dataset from the tables of `PARTS`, without moving a rating or dropping a user."""
    users = [user for table in tables.values() for user in cells.ids(table, "user").values]
    alone = {
        part: dataset_of(catalogue, table, more_users=users, names=names)
        for part, table in tables.items()
    }
    parts = {part: dataset.train for part, dataset in alone.items()}
    dataset = alone["train"]
    for earlier, later in combinations(parts, 2):
        rated = parts[later]
        if (shared := np.flatnonzero(parts[earlier].holds(rated.users, rated.items))).size:
            user, item = rated.users[shared[0]], rated.items[shared[0]]
            log.warning(
                f"{tables[later].source}: {len(shared):,} of its {len(rated):,} ratings overlap "
                f"with {tables[earlier].source}, such as user {dataset.user_ids[user]!r} and item "
                f"{dataset.item_ids[item]!r}. They stay, and {EFFECTS_OF_OVERLAP[earlier]}"
            )
    for part in list(parts)[1:]:
        _report_untrained(dataset, parts[part], tables[part].source, tables["train"].source)
    return replace(dataset, test=parts["test"], validation=parts.get("validation"))


def _report_untrained(dataset: Dataset, held_out: Interactions, source: str, train: str) -> None:
    """Count the users and the items that are held out, and have no training rating."""
    users = np.unique(held_out.users)
    new_users = [dataset.user_ids[user] for user in users[~dataset.has_history()[users]]]
    if len(new_users) == len(users):
        raise InputError(
            f"{source}: none of its users ({quoted(new_users, 3)}) is in {train}; do the ids match?"
        )
    if new_users:
        log.warning(
            f"{source}: {len(new_users):,} of its {len(users):,} users are not in {train}: "
            f"{quoted(new_users, 3)}. A user who gets no list is left out of the metrics"
        )
    if new_items := int((~np.isin(held_out.items, dataset.train.items)).sum()):
        log.warning(
            f"{source}: {new_items:,} of its {len(held_out):,} ratings are of items that are not "
            f"in {train}. They stay, though the built-in models list no such item"
        )
