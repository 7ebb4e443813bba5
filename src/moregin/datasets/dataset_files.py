"""This module reads the tables of one dataset, and joins its items, providers, ratings and users."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from moregin.core import Dataset
from moregin.datasets.catalogue import Catalogue, catalogue_of, items_layout
from moregin.datasets.given_split import PARTS, given_split
from moregin.datasets.item_tables import stacked
from moregin.datasets.providers import ITEMS_WITH_PROVIDERS, PROVIDERS, with_providers
from moregin.datasets.ratings import RATINGS, dataset_of
from moregin.datasets.users import USERS
from moregin.files.columns import ColumnNames, Layout, with_usual_id_names
from moregin.files.reading import Reading, ReadingSettings, reading_of
from moregin.files.table import Table, check_header, read_table


@dataclass(frozen=True)
class DatasetFiles:
    """These are a dataset's files, with all that says how to read them.

    Attributes:
        paths: These are by role: `ratings`, or the parts of a given split; `items`, which may be
            the ratings' file; and optionally `providers` and `users`.
        columns: These are the column names that the config states.
        separator: This joins the values of one cell.
        missing_labels: These further labels mean "missing", by role.
        reading: These settings say how each table is read.
    """

    paths: Mapping[str, str]
    columns: ColumnNames
    separator: str = "|"
    missing_labels: Mapping[str, Collection[str]] | None = None
    reading: ReadingSettings | None = None

    def table(self, role: str, layout: Layout, names: ColumnNames | None = None) -> Table:
        """Read one of the files. All reading of rows goes through here."""
        return read_table(self.paths[role], layout, names or self.columns, self._reading(role))

    def check_items(self, needed_by: Mapping[str, str]) -> None:
        """Refuse items that lack the groups or the categories, where those are needed."""
        if "providers" in self.paths:
            self._items(needed_by)  # Either file may hold them.
        else:
            layout, reading = items_layout(needed_by), self._reading("items")
            check_header(self.paths["items"], layout, self.columns, reading)

    def ratings(self) -> dict[str, Table]:
        """Read the ratings, or each part of a given split, by role."""
        return {role: self.table(role, RATINGS) for role in self._rating_roles}

    def users(self) -> Table:
        """Read the table of users."""
        return self.table("users", USERS, with_usual_id_names(self.columns))

    def catalogue(self, needed_by: Mapping[str, str], withheld: Collection[str] = ()) -> Catalogue:
        """Read the items with their providers. The `withheld` columns become no attributes."""
        items = self._items(needed_by)
        others = {name: column for name, column in items.others.items() if name not in withheld}
        items = replace(items, others=others)
        return catalogue_of(items, self.separator, self.missing_labels, needed_by)

    def dataset(self, ratings: Mapping[str, Table]) -> Dataset:
        """Join the tables that `ratings` returned to the catalogue."""
        # A rating must not reach a model as an attribute of its item.
        withheld = [
            header
            for table in ratings.values()
            for header in table.headers.values()
            if self._items_are_among_ratings
        ]
        catalogue = self.catalogue({}, withheld)
        if "ratings" in ratings:
            return dataset_of(catalogue, ratings["ratings"], names=self.columns)
        return given_split(catalogue, ratings, self.columns)

    @property
    def _rating_roles(self) -> list[str]:
        return [role for role in ("ratings", *PARTS) if role in self.paths]

    @property
    def _items_are_among_ratings(self) -> bool:
        first = self._rating_roles[0]
        # One workbook may hold the items on a sheet of their own.
        sheet = reading_of(self.reading, "items").sheet
        on_same_sheet = sheet in (None, reading_of(self.reading, first).sheet)
        return self.paths["items"] == self.paths[first] and on_same_sheet

    def _reading(self, role: str) -> Reading:
        if role == "items" and self._items_are_among_ratings:
            role = self._rating_roles[0]
        return reading_of(self.reading, role)

    def _items(self, needed_by: Mapping[str, str]) -> Table:
        layout = items_layout(needed_by)
        own_layout = ITEMS_WITH_PROVIDERS if "providers" in self.paths else layout
        # An item may occur in only one part of a given split.
        roles = self._rating_roles if self._items_are_among_ratings else ["items"]
        items = stacked([self.table(role, own_layout) for role in roles], self.separator)
        if "providers" not in self.paths:
            return items
        providers = self.table("providers", PROVIDERS)
        return with_providers(items, providers, layout, self.columns, self.separator)
