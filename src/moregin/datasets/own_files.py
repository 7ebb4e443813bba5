"""A user's own tables: ratings or a given split, items, providers and users."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from moregin.core.errors import KeyedError
from moregin.core.outline import Outline
from moregin.core.types import Dataset
from moregin.datasets.catalogue import MissingLabels
from moregin.datasets.dataset_files import DatasetFiles
from moregin.datasets.ratings import STANDARD, Cleaning
from moregin.datasets.source import Inputs, Source
from moregin.datasets.users import user_attributes, with_user_attributes
from moregin.files import cells
from moregin.files.columns import ColumnNames
from moregin.files.reading import PARTS_OF_RATINGS, ReadingSettings

TABLES = ("ratings", *PARTS_OF_RATINGS, "items", "providers", "users")


@dataclass(frozen=True)
class Keys:
    """An entry has `ratings`, or else `train` and `test`, and perhaps `validation`.

    Without `items`, the files of ratings hold the items' columns too. Several files of
    `items` are joined on the item.
    """

    ratings: str | None = None
    train: str | None = None
    validation: str | None = None
    test: str | None = None
    items: str | list[str] | None = None
    providers: str | None = None
    users: str | None = None
    separator: str = "|"
    missing_labels: MissingLabels = MissingLabels()
    reading: ReadingSettings = field(default_factory=dict)


def inputs(keys: Keys, _: str) -> Inputs:
    """Return the paths of the tables."""
    files = {role: path for role in TABLES if (path := getattr(keys, role))}
    if keys.ratings and (given := [part for part in PARTS_OF_RATINGS if part in files]):
        cause = "give either `ratings`, which is split here, or `train` and `test`, but not both"
        raise KeyedError(given[:1], cause)
    if not keys.ratings and not (keys.train and keys.test):
        raise KeyedError([], "your own files need `ratings`, or both `train` and `test`")
    if not keys.separator:
        raise KeyedError(["separator"], "it cannot be empty")
    items = files.get("items") or keys.ratings or files["train"]
    files["items"], *more = [items] if isinstance(items, str) else items
    files |= {f"items {number}": path for number, path in enumerate(more, 2)}
    missing = {role: list(labels) for role, labels in asdict(keys.missing_labels).items()}
    options = {"separator": keys.separator, "missing_labels": missing, "reading": keys.reading}
    return Inputs(files, options)


def read(
    files: Mapping[str, str], columns: ColumnNames, cleaning: Cleaning = STANDARD, **options: Any
) -> Dataset:
    """Join the ratings to the items and, if there is a table of them, to the users."""
    tables = DatasetFiles(files, columns, **options)
    dataset = tables.dataset(tables.ratings(), cleaning)
    return with_user_attributes(dataset, tables.users()) if "users" in files else dataset


def outline(keys: Keys, columns: ColumnNames, needed_by: Mapping[str, str]) -> Outline:
    """Read the items, the users and the header of the ratings."""
    tables = _tables(keys, columns)
    attributes = {}
    if keys.users:
        users = tables.users()
        attributes = user_attributes(users, cells.ids(users, "user").values, keys.separator)
    return replace(tables.catalogue(needed_by).outline(attributes), timed=tables.has_times())


def check_columns(keys: Keys, columns: ColumnNames, needed_by: Mapping[str, str]) -> None:
    """Refuse items that lack the groups or the categories, where those are needed."""
    _tables(keys, columns).check_items(needed_by)


def _tables(keys: Keys, columns: ColumnNames) -> DatasetFiles:
    given = inputs(keys, "")
    return DatasetFiles(given.files, columns, **given.options)


SOURCE = Source(Keys, inputs, read, outline, check_columns, path_keys=dict.fromkeys(TABLES, ()))
