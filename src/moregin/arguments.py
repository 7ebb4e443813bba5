"""This module checks the arguments of the API's functions, and reads the tables among them."""

import os
from collections.abc import Mapping, Sequence
from numbers import Integral

import pandas as pd

from moregin.components.settings import validated
from moregin.core import Dataset
from moregin.datasets.catalogue import MissingLabels, catalogue_of, items_layout
from moregin.datasets.ratings import RATINGS, dataset_of
from moregin.datasets.users import USERS, with_user_attributes
from moregin.errors import InputError, KeyedError, quoted
from moregin.files import cells
from moregin.files.columns import ROLES, ColumnNames, Layout, with_usual_id_names
from moregin.files.table import Table, read_table, table_of_frame

Source = pd.DataFrame | str | os.PathLike[str]


def whole(name: str, given: object, low: int, high: int) -> int:
    """Return an argument as a whole number, and refuse one outside its range."""
    if not isinstance(given, Integral) or not low <= int(given) <= high:
        raise InputError(f"{name}: {given!r} is not a whole number from {low} to {high}")
    return int(given)


def checked_columns(columns: ColumnNames | None) -> ColumnNames:
    """Return the `columns` argument, and refuse an unknown role or a name that is not text."""
    if strangers := [role for role in columns or {} if role not in ROLES]:
        raise InputError(f"columns: {quoted(strangers)} is not one of {quoted(ROLES)}")
    for role, name in (columns or {}).items():
        several = isinstance(name, list | tuple) and all(isinstance(one, str) for one in name)
        if not (name is None or isinstance(name, str) or several):
            raise InputError(f"columns: {role} needs a column's name as text, not {name!r}")
    return columns or {}


def table_of(source: Source, name: str, layout: Layout, names: ColumnNames) -> Table:
    """Read a path or a frame. Messages call a frame by `name`."""
    if isinstance(source, str | os.PathLike):
        return read_table(source, layout, names)
    return table_of_frame(source, name, layout, names)


def read_dataset(
    train: Source,
    test: Source | None,
    items: Source,
    users: Source | None,
    listed: Table | None,
    names: ColumnNames,
    separator: str,
    missing_labels: Mapping[str, Sequence[str]] | None,
    needed_by: Mapping[str, str],
) -> Dataset:
    """Join the tables. The users of `listed` get codes too, and the items need some columns."""
    try:
        missing = validated(MissingLabels, missing_labels or {})
    except KeyedError as error:
        raise KeyedError(["missing_labels", *error.keys], error.cause) from None
    item_table = table_of(items, "items", items_layout(needed_by), names)
    dataset = dataset_of(
        catalogue_of(item_table, separator, missing, needed_by),
        table_of(train, "train", RATINGS, names),
        None if test is None else table_of(test, "test", RATINGS, names),
        () if listed is None else cells.ids(listed, "user").values,
        names,
    )
    if users is None:
        return dataset
    return with_user_attributes(
        dataset, table_of(users, "users", USERS, with_usual_id_names(names))
    )
