"""Tables of ratings joined to the catalogue, which makes a dataset."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from moregin.core.errors import InputError, quoted
from moregin.core.notes import NONE, warn
from moregin.core.types import Array, Dataset, Interactions, pair_keys
from moregin.datasets.catalogue import Catalogue
from moregin.datasets.given_split import with_held_out
from moregin.datasets.label_warnings import warn_of_similar_ids
from moregin.files import cells, shapes
from moregin.files.columns import ColumnNames, Layout
from moregin.files.table import Table

log = logging.getLogger(__name__)

RATINGS = Layout(("user", "item"), ("rating", "timestamp"), shapes.OF_RATINGS)
LARGEST_RATING = 1e9


@dataclass(frozen=True)
class Cleaning:
    """What becomes of repeated ratings, and of items without labels.

    Attributes:
        repeats: Of a user's rows for one item, the `first` or the `last` in time stays. With `count`
            the first stays, and its rating is the number of rows.
        unlabelled: Items that lack a group or a category, or a row among the items, are kept or
            dropped with their ratings.
        needs_times: Otherwise, timestamps that cannot be read are left out unless a rating repeats.
    """

    repeats: Literal["first", "last", "count"] = "first"
    unlabelled: Literal["keep", "drop"] = "keep"
    needs_times: bool = True


STANDARD = Cleaning()


def build_dataset(
    catalogue: Catalogue,
    tables: Mapping[str, Table],
    names: ColumnNames,
    cleaning: Cleaning,
    more_users: Sequence[str] = (),
) -> Dataset:
    """Build a dataset from `train`, and from `validation` and `test` where a split is given.

    `names` holds the column names that the user has stated. `more_users` need a code because they
    have lists, though they may have no ratings.
    """
    users = {part: cells.ids(table, "user") for part, table in tables.items()}
    items = {part: cells.ids(table, "item") for part, table in tables.items()}
    user_ids = cells.in_id_order(
        [*more_users, *(name for column in users.values() for name in column.values)]
    )
    warn_of_similar_ids(tables["train"].source, "user", user_ids)
    if cleaning.unlabelled == "drop":
        catalogue = catalogue.labelled()
    _refuse_guesses_beside_user_rows(tables.values())
    for part, table in tables.items():
        cells.check_numbering(table, catalogue.item_ids)
        _report_unknown(table.source, items[part], catalogue, cleaning)
    if cleaning.unlabelled == "keep":
        catalogue = catalogue.with_items(
            name for column in items.values() for name in column.values
        )
    parts = {}
    for part, table in tables.items():
        rated = Interactions(
            users[part].positions_in(user_ids),
            items[part].positions_in(catalogue.item_ids),
            _ratings(table, names),
        )
        rated = _with_times(rated, table, cleaning.needs_times and part == "train")
        parts[part] = _without_repeats(rated.take(rated.items >= 0), table.source, cleaning.repeats)
    train = parts["train"]
    dataset = Dataset(user_ids, train=train, test=train.take(np.arange(0)), **vars(catalogue))
    if "test" not in parts:
        return dataset
    return with_held_out(dataset, parts, {part: table.source for part, table in tables.items()})


def _refuse_guesses_beside_user_rows(tables: Collection[Table]) -> None:
    """A part whose users all have two or three items would pass for ratings without a header."""
    if any(table.reading.layout == "user_rows" for table in tables):
        guessed = (table for table in tables if table.is_guessed and len(table.columns) > 2)
        if table := next(guessed, None):
            rows = table.reading.setting("layout", "user_rows")
            raise InputError(
                f"{table.source}: it has no header. If each row is a user and their items, as in "
                f"another part, set {rows}; otherwise name its columns with `header`"
            )


def _with_times(rated: Interactions, table: Table, are_needed: bool) -> Interactions:
    if "timestamp" not in table.columns:
        return rated
    try:
        return replace(rated, times=cells.times(table, "timestamp"))
    except InputError as error:
        known = rated.take(rated.items >= 0)
        if are_needed:
            raise
        if not np.diff(np.sort(pair_keys(known.users, known.items))).all():
            raise InputError(f"{error}. Timestamps decide among repeated ratings") from None
        warn(log, f"{error}. Nothing here needs the timestamps, so they are left out", NONE)
        return rated


def _report_unknown(
    source: str, items: cells.Coded, catalogue: Catalogue, cleaning: Cleaning
) -> None:
    """Count the ratings of items outside the catalogue, and refuse a table that has no others."""
    is_unknown = cells.find_positions(items.values, catalogue.item_ids) < 0
    unknown = [items.values[code] for code in np.flatnonzero(is_unknown)]
    if is_unknown.all():
        raise InputError(
            f"{source}: none of its items ({quoted(unknown, 3)}) is in the catalogue "
            f"({quoted(catalogue.item_ids, 3)}); do the ids match?"
        )
    if unknown:
        ratings = f"{is_unknown[items.codes].sum():,} ratings of {len(unknown):,} items"
        done = "kept" if cleaning.unlabelled == "keep" else "dropped"
        warn(
            log,
            f"{source}: {done} {ratings} with no known group or category: {quoted(unknown, 3)}",
            is_unknown[items.codes].mean(),
        )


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
    warn(log, f"{table.source}: no ratings, so every row counts as 1 (implicit feedback)", NONE)
    return np.ones(len(table))


def _without_repeats(rated: Interactions, source: str, repeats: str) -> Interactions:
    """Keep one rating of each user and item, by timestamp and then by the order of the rows."""
    keys = pair_keys(rated.users, rated.items)
    if repeats != "count" and np.diff(np.sort(keys)).all():
        return rated
    order = np.lexsort((keys,) if rated.times is None else (rated.times, keys))
    _, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    kept = order[starts + counts - 1 if repeats == "last" else starts]
    if repeats == "count":
        if len(kept) == len(rated) and (rated.ratings != 1).any():
            log.warning(
                f"{source}: no row repeats another, so `repeats: count` makes every rating 1"
            )
        return replace(rated.take(np.sort(kept)), ratings=counts[np.argsort(kept)].astype(float))
    warn(
        log,
        f"{source}: dropped {len(rated) - len(kept):,} repeated ratings; a user's "
        f"{'latest' if repeats == 'last' else 'first'} rating of an item counts",
        1 - len(kept) / len(rated),
    )
    return rated.take(np.sort(kept))
