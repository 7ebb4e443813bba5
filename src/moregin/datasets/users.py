"""The attributes of a dataset's users, from a table with a row for each user."""

import logging
from dataclasses import replace

import numpy as np

from moregin.core.errors import InputError, quoted
from moregin.core.notes import NONE, warn
from moregin.core.spellings import NO_LABEL
from moregin.core.types import Dataset
from moregin.files import cells, shapes
from moregin.files.columns import Layout
from moregin.files.table import Table

log = logging.getLogger(__name__)

USERS = Layout(("user",), headerless=shapes.OF_USERS)


def with_user_attributes(dataset: Dataset, table: Table) -> Dataset:
    """Return the dataset with the table's other columns as attributes of its users."""
    attributes = user_attributes(table, dataset.user_ids, dataset.separator)
    return replace(dataset, user_attributes=attributes)


def user_attributes(table: Table, user_ids: list[str], separator: str) -> dict[str, list[str]]:
    """Return the table's other columns, with a cell for each of these users.

    A user may appear on several rows, provided that they agree. A value is "" where the table
    lacks the user, or where the cell means "missing".
    """
    users = cells.ids(table, "user")
    rows = np.append(users.first_rows, -1)[cells.find_positions(user_ids, users.values)]
    if (absent := rows < 0).all():
        raise InputError(
            f"{table.source}: none of its users ({quoted(users.values, 3)}) is among those of the "
            f"ratings ({quoted(user_ids, 3)}); do the ids match?"
        )
    if absent.any():
        warn(
            log,
            f"{table.source}: {absent.sum():,} users are not in it, so their attributes are "
            f"unknown",
            NONE,
            f": {quoted(np.array(user_ids, object)[absent], 3)}",
        )
    attributes = {}
    for name in (name for name in table.others if name not in ("", *USERS.required)):
        column = table.other(name)
        texts = cells.texts(column, name, separator)
        known = ["" if text.lower() in NO_LABEL else text for text in texts.values]
        values = np.array(known, object)[texts.codes]
        if (differing := users.disagreeing(values)).size:
            row = int(differing[0])
            first = users.first_rows[users.codes[row]]
            cause = f"has {texts.at(row)!r} here and {texts.at(first)!r} on {table.place(first)}"
            raise column.error(row, name, f"user {users.at(row)!r} {cause}")
        if empty := int((values[rows[~absent]] == "").sum()):
            who = "1 user has" if empty == 1 else f"{empty:,} users have"
            warn(log, f"{table.source}: {who} no value in {name!r}", NONE)
        attributes[name] = np.where(absent, "", values[rows]).tolist()
    return attributes
