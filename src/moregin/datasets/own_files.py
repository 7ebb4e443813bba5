"""This source reads a user's own tables: ratings and items, which may be one file, and users."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace

from moregin.core import Dataset
from moregin.datasets.catalogue import ITEMS, MissingLabels, catalogue_of, items_layout
from moregin.datasets.ratings import RATINGS, dataset_of
from moregin.datasets.source import Inputs, Source
from moregin.datasets.users import USERS, user_attributes, with_user_attributes
from moregin.errors import KeyedError
from moregin.files import cells
from moregin.files.columns import ColumnNames, with_usual_id_names
from moregin.files.reading import Reading, ReadingSettings, reading_of
from moregin.files.table import check_header, read_table
from moregin.outline import Outline


@dataclass(frozen=True)
class Keys:
    """Without `items`, the ratings' file holds the items' columns too."""

    ratings: str | None = None
    items: str | None = None
    users: str | None = None
    separator: str = "|"
    missing_labels: MissingLabels = MissingLabels()
    reading: ReadingSettings = field(default_factory=dict)


def inputs(keys: Keys, _: str) -> Inputs:
    """Return the paths of the tables."""
    if not keys.ratings:
        raise KeyedError([], "your own files need `ratings`")
    if not keys.separator:
        raise KeyedError(["separator"], "it cannot be empty")
    files = {"ratings": keys.ratings, "items": keys.items or keys.ratings}
    if keys.users:
        files["users"] = keys.users
    missing = {role: list(labels) for role, labels in asdict(keys.missing_labels).items()}
    options = {"separator": keys.separator, "missing_labels": missing, "reading": keys.reading}
    return Inputs(files, options)


def read(
    files: Mapping[str, str],
    columns: ColumnNames,
    separator: str = "|",
    missing_labels: Mapping[str, Collection[str]] | None = None,
    reading: ReadingSettings | None = None,
) -> Dataset:
    """Join the ratings to the items and, if there is a table of them, to the users."""
    items = read_table(files["items"], ITEMS, columns, _items_reading(files, reading))
    ratings = read_table(files["ratings"], RATINGS, columns, reading_of(reading, "ratings"))
    if files["items"] == files["ratings"]:
        # A rating must not reach a model as an attribute of its item.
        taken = ratings.headers.values()
        others = {name: column for name, column in items.others.items() if name not in taken}
        items = replace(items, others=others)
    dataset = dataset_of(catalogue_of(items, separator, missing_labels), ratings, names=columns)
    if "users" not in files:
        return dataset
    users = read_table(
        files["users"], USERS, with_usual_id_names(columns), reading_of(reading, "users")
    )
    return with_user_attributes(dataset, users)


def outline(keys: Keys, columns: ColumnNames, needed_by: Mapping[str, str]) -> Outline:
    """Read the items and the users."""
    given = inputs(keys, "")
    items = read_table(
        given.files["items"],
        items_layout(needed_by),
        columns,
        _items_reading(given.files, keys.reading),
    )
    catalogue = catalogue_of(items, keys.separator, given.options["missing_labels"], needed_by)
    if not keys.users:
        return catalogue.outline({})
    users = read_table(
        keys.users, USERS, with_usual_id_names(columns), reading_of(keys.reading, "users")
    )
    user_ids = cells.ids(users, "user").values
    return catalogue.outline(user_attributes(users, user_ids, keys.separator))


def check_columns(keys: Keys, columns: ColumnNames, needed_by: Mapping[str, str]) -> None:
    """Refuse items whose header lacks the groups or the categories, where those are needed."""
    files = inputs(keys, "").files
    check_header(
        files["items"], items_layout(needed_by), columns, _items_reading(files, keys.reading)
    )


def _items_reading(files: Mapping[str, str], reading: ReadingSettings | None) -> Reading:
    # One workbook may hold the items on a sheet of their own.
    shared = files["items"] == files["ratings"] and not files["items"].lower().endswith(".xlsx")
    return reading_of(reading, "ratings" if shared else "items")


SOURCE = Source(
    Keys, inputs, read, outline, check_columns, path_keys={"ratings": (), "items": (), "users": ()}
)
