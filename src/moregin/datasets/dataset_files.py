"""The tables of one dataset: its items, providers, ratings and users, read and joined."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace

from moregin.core.types import Dataset
from moregin.datasets.catalogue import Catalogue, build_catalogue, items_layout
from moregin.datasets.given_split import report_untrained_items
from moregin.datasets.item_tables import joined, stacked
from moregin.datasets.providers import ITEMS_WITH_PROVIDERS, PROVIDERS, with_providers
from moregin.datasets.ratings import RATINGS, Cleaning, build_dataset
from moregin.datasets.users import USERS
from moregin.files.columns import ColumnNames, Layout, with_usual_id_names
from moregin.files.reading import PARTS_OF_RATINGS, Reading, ReadingSettings, table_reading
from moregin.files.table import Table, check_header, read_table


@dataclass(frozen=True)
class DatasetFiles:
    """A dataset's files, with all that says how to read them.

    Attributes:
        paths: By role: `ratings`, or the parts of a given split; `items`, which may be the
            ratings' file, and any further ones as `items 2` and so on; and optionally `providers`
            and `users`.
        separator: What joins the values of one cell.
        missing_labels: Further labels that mean "missing", by role.
    """

    paths: Mapping[str, str]
    columns: ColumnNames
    separator: str = "|"
    missing_labels: Mapping[str, Collection[str]] | None = None
    reading: ReadingSettings | None = None

    def table(self, role: str, layout: Layout, names: ColumnNames | None = None) -> Table:
        """Read one of the files."""
        return read_table(self.paths[role], layout, names or self.columns, self._reading(role))

    def check_items(self, needed_by: Mapping[str, str]) -> None:
        """Refuse items that lack the groups or the categories, where those are needed."""
        if self.paths.keys() & {"providers", "items 2"}:
            self._items(needed_by)  # Any of the files may hold them.
        else:
            layout, reading = items_layout(needed_by), self._reading("items")
            check_header(self.paths["items"], layout, self.columns, reading)

    def has_times(self) -> bool:
        """Tell from the header of the ratings whether they have timestamps."""
        role = self._rating_roles[0]
        return "timestamp" in check_header(
            self.paths[role], RATINGS, self.columns, self._reading(role)
        )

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
        return build_catalogue(items, self.separator, self.missing_labels, needed_by)

    def dataset(self, ratings: Mapping[str, Table], cleaning: Cleaning) -> Dataset:
        """Join the tables that `ratings` returned to the catalogue."""
        # A rating must not reach a model as an attribute of its item.
        withheld = [
            header
            for table in ratings.values()
            for header in table.headers.values()
            if self._items_are_among_ratings
        ]
        parts = {"train": ratings["ratings"]} if "ratings" in ratings else ratings
        dataset = build_dataset(self.catalogue({}, withheld), parts, self.columns, cleaning)
        report_untrained_items(dataset, {part: table.source for part, table in parts.items()})
        return dataset

    @property
    def _rating_roles(self) -> list[str]:
        return [role for role in ("ratings", *PARTS_OF_RATINGS) if role in self.paths]

    @property
    def _items_are_among_ratings(self) -> bool:
        first = self._rating_roles[0]
        # One workbook may hold the items on a sheet of their own.
        sheet = table_reading(self.reading, "items").sheet
        on_same_sheet = sheet in (None, table_reading(self.reading, first).sheet)
        return (
            self.paths["items"] == self.paths[first]
            and on_same_sheet
            and "items 2" not in self.paths
        )

    def _reading(self, role: str) -> Reading:
        reading = table_reading(self.reading, role)
        if role != "items" or not self._items_are_among_ratings:
            return reading
        return self._as_items(self._rating_roles[0])

    def _as_items(self, part: str) -> Reading:
        """Return how a file of ratings is read for the items' columns in it."""
        reading, items = table_reading(self.reading, part), table_reading(self.reading, "items")
        return replace(reading, one_hot=items.one_hot, layout=reading.layout or items.layout)

    def _items(self, needed_by: Mapping[str, str]) -> Table:
        def reader(role: str) -> Callable[[Layout, Reading], Table]:
            return lambda layout, reading: read_table(
                self.paths[role], layout, self.columns, reading
            )

        layout = items_layout(needed_by)
        file_layout = ITEMS_WITH_PROVIDERS if "providers" in self.paths else layout
        if self._items_are_among_ratings:  # An item may occur in only one part of a given split.
            parts = [reader(part)(file_layout, self._as_items(part)) for part in self._rating_roles]
            items = stacked(parts, self.separator)
        else:
            reads = [reader(role) for role in self.paths if role.startswith("items")]
            items = joined(reads, file_layout, self.columns, self._reading("items"), self.separator)
        if "providers" not in self.paths:
            return items
        providers = self.table("providers", PROVIDERS)
        return with_providers(items, providers, layout, self.columns, self.separator)
