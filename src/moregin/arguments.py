"""This module checks the arguments of the API's functions, and reads the tables among them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral

import pandas as pd

from moregin.components.settings import validated
from moregin.core import Dataset
from moregin.datasets.catalogue import MissingLabels, catalogue_of, items_layout
from moregin.datasets.popularity_groups import with_popularity_counted
from moregin.datasets.ratings import RATINGS, dataset_of
from moregin.datasets.users import USERS, with_user_attributes
from moregin.errors import InputError, KeyedError, quoted
from moregin.files import cells
from moregin.files.columns import ROLES, ColumnNames, Layout, with_usual_id_names
from moregin.files.reading import ReadingSettings, checked_reading, reading_of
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


@dataclass(frozen=True)
class Reader:
    """A reader holds the checked arguments that say how the tables of one call are read."""

    names: ColumnNames
    separator: str
    missing_labels: Mapping[str, Sequence[str]]
    reading: ReadingSettings

    @staticmethod
    def of(
        columns: ColumnNames | None,
        separator: str,
        missing_labels: Mapping[str, Sequence[str]] | None,
        reading: ReadingSettings,
    ) -> "Reader":
        """Check the arguments."""
        try:
            missing = validated(MissingLabels, missing_labels or {})
        except KeyedError as error:
            raise KeyedError(["missing_labels", *error.keys], error.cause) from None
        return Reader(checked_columns(columns), separator, missing, checked_reading(reading))

    def table(self, source: Source, name: str, layout: Layout) -> Table:
        """Read a path or a frame, which is the argument `name`."""
        may_differ = name in ("candidates", "lists", "users")
        names = with_usual_id_names(self.names) if may_differ else self.names
        if isinstance(source, str | os.PathLike):
            return read_table(source, layout, names, reading_of(self.reading, name))
        return table_of_frame(source, name, layout, names, reading_of(self.reading, name))

    def dataset(
        self,
        train: Source,
        test: Source | None,
        items: Source,
        users: Source | None,
        listed: Table | None,
        needed_by: Mapping[str, str],
    ) -> Dataset:
        """Join the tables. The users of `listed` get codes too, and the items need some columns."""
        item_table = self.table(items, "items", items_layout(needed_by))
        dataset = dataset_of(
            catalogue_of(item_table, self.separator, self.missing_labels, needed_by),
            self.table(train, "train", RATINGS),
            None if test is None else self.table(test, "test", RATINGS),
            () if listed is None else cells.ids(listed, "user").values,
            self.names,
        )
        if users is not None:
            dataset = with_user_attributes(dataset, self.table(users, "users", USERS))
        return with_popularity_counted(dataset)
