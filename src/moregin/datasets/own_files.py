"""This source reads a user's own tables: ratings or a given split, items, providers and users."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field

from moregin.core import Dataset
from moregin.datasets.catalogue import MissingLabels
from moregin.datasets.dataset_files import DatasetFiles
from moregin.datasets.given_split import PARTS
from moregin.datasets.source import Inputs, Source
from moregin.datasets.users import user_attributes, with_user_attributes
from moregin.errors import KeyedError
from moregin.files import cells
from moregin.files.columns import ColumnNames
from moregin.files.reading import ReadingSettings
from moregin.outline import Outline

TABLES = ("ratings", *PARTS, "items", "providers", "users")


@dataclass(frozen=True)
class Keys:
    """An entry has `ratings`, or else `train` and `test`, and perhaps `validation`.

    Without `items`, the files of ratings hold the items' columns too.
    """

    ratings: str | None = None
    train: str | None = None
    validation: str | None = None
    test: str | None = None
    items: str | None = None
    providers: str | None = None
    users: str | None = None
    separator: str = "|"
    missing_labels: MissingLabels = MissingLabels()
    reading: ReadingSettings = field(default_factory=dict)


def inputs(keys: Keys, _: str) -> Inputs:
    """Return the paths of the tables."""
    files = {role: path for role in TABLES if (path := getattr(keys, role))}
    if keys.ratings and (given := [part for part in PARTS if part in files]):
        cause = "give either `ratings`, which is split here, or `train` and `test`, but not both"
        raise KeyedError(given[:1], cause)
    if not keys.ratings and not (keys.train and keys.test):
        raise KeyedError([], "your own files need `ratings`, or both `train` and `test`")
    if not keys.separator:
        raise KeyedError(["separator"], "it cannot be empty")
    files.setdefault("items", keys.ratings or files["train"])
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
    own = DatasetFiles(files, columns, separator, missing_labels, reading)
    dataset = own.dataset(own.ratings())
    return with_user_attributes(dataset, own.users()) if "users" in files else dataset


def outline(keys: Keys, columns: ColumnNames, needed_by: Mapping[str, str]) -> Outline:
    """Read the items and the users."""
    own = _files_of(keys, columns)
    catalogue = own.catalogue(needed_by)
    if not keys.users:
        return catalogue.outline({})
    users = own.users()
    user_ids = cells.ids(users, "user").values
    return catalogue.outline(user_attributes(users, user_ids, keys.separator))


def check_columns(keys: Keys, columns: ColumnNames, needed_by: Mapping[str, str]) -> None:
    """Refuse items that lack the groups or the categories, where those are needed."""
    _files_of(keys, columns).check_items(needed_by)


def _files_of(keys: Keys, columns: ColumnNames) -> DatasetFiles:
    given = inputs(keys, "")
    return DatasetFiles(given.files, columns, **given.options)


SOURCE = Source(Keys, inputs, read, outline, check_columns, path_keys=dict.fromkeys(TABLES, ()))
