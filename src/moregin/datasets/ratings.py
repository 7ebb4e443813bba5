"""This module joins tables of ratings to the catalogue, which makes a dataset."""

import logging
from collections.abc import Sequence

import numpy as np

from moregin.core import Array, Dataset, Interactions, pair_keys
from moregin.datasets.catalogue import Catalogue
from moregin.datasets.label_warnings import warn_of_similar_ids
from moregin.errors import InputError, quoted
from moregin.files import cells, shapes
from moregin.files.columns import ColumnNames, Layout
from moregin.files.table import Table

log = logging.getLogger(__name__)

RATINGS = Layout(("user", "item"), ("rating", "timestamp"), shapes.OF_RATINGS)
LARGEST_RATING = 1e9


def dataset_of(
    catalogue: Catalogue,
    train: Table,
    test: Table | None = None,
    more_users: Sequence[str] = (),
    names: ColumnNames | None = None,
) -> Dataset:
    """Build a dataset from a catalogue, training ratings and, optionally, test ratings.

    `more_users` names users who need a code because they have lists, though they may have no
    ratings. `names` holds the column names that the user has stated.
    """
    tables = [train] if test is None else [train, test]
    users = [cells.ids(table, "user") for table in tables]
    user_ids = cells.in_id_order([*more_users, *(name for part in users for name in part.values)])
    warn_of_similar_ids(train.source, "user", user_ids)
    parts = [
        _interactions(table, column.positions_in(user_ids), catalogue.item_ids, names or {})
        for table, column in zip(tables, users, strict=True)
    ]
    held_out = parts[0].take(np.arange(0)) if test is None else parts[1]
    if leaked := int(parts[0].holds(held_out.users, held_out.items).sum()):
        log.warning(
            f"{tables[-1].source}: {leaked:,} test ratings are in {train.source} too; they stay"
        )
    return Dataset(user_ids, train=parts[0], test=held_out, **vars(catalogue))


def _interactions(
    table: Table, users: Array, item_ids: list[str], names: ColumnNames
) -> Interactions:
    """Return the table's ratings, without repeats and without items outside the catalogue."""
    items = cells.ids(table, "item")
    times = cells.times(table, "timestamp") if "timestamp" in table.columns else None
    rated = Interactions(users, items.positions_in(item_ids), _ratings(table, names), times)
    unknown = rated.items < 0
    if unknown.any():
        unknown_ids = [items.values[code] for code in np.unique(items.codes[unknown])]
        if unknown.all():
            raise InputError(
                f"{table.source}: none of its items ({quoted(unknown_ids, 3)}) is among those with "
                f"a group and a category ({quoted(item_ids, 3)})"
            )
        log.warning(
            f"{table.source}: dropped {unknown.sum():,} ratings of {len(unknown_ids):,} items "
            f"with no known group or category: {quoted(unknown_ids, 3)}"
        )
        rated = rated.take(~unknown)
    return _without_repeats(rated, table.source)


def _ratings(table: Table, names: ColumnNames) -> Array:
    """Return the rating of each row, or all ones if the feedback is implicit."""
    if "rating" in table.columns:
        ratings = cells.numbers(table, "rating")
        if (huge := np.flatnonzero(np.abs(ratings) > LARGEST_RATING)).size:
            raise table.error(huge[0], "rating", f"above the limit of {LARGEST_RATING:,.0f}")
        return ratings
    if "rating" not in names and (numeric := table.unused_numbers(names)):
        raise InputError(
            f"{table.source}: no column 'rating', but {quoted(numeric)} holds numbers. Name the "
            "rating column, or say that there is none (`rating: null` under `columns`, or "
            "--column rating=)"
        )
    log.warning(f"{table.source}: no ratings, so every row counts as 1 (implicit feedback)")
    return np.ones(len(table))


def _without_repeats(rated: Interactions, source: str) -> Interactions:
    """Keep a user's latest rating of each item, by timestamp and then by the order of the rows."""
    keys = pair_keys(rated.users, rated.items)
    if np.diff(np.sort(keys)).all():
        return rated
    order = np.lexsort((keys,) if rated.times is None else (rated.times, keys))
    latest = order[np.diff(keys[order], append=-1) != 0]
    log.warning(
        f"{source}: dropped {len(rated) - len(latest):,} repeated ratings; a user's latest "
        "rating of an item counts"
    )
    return rated.take(np.sort(latest))
