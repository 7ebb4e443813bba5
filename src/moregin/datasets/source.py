"""This module defines what a source of datasets is. `sources` names the built-in ones."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from moregin.core import Dataset
from moregin.outline import Outline

DOWNLOADS = "cache/downloads"
DOWNLOADED = "downloaded"  # In place of a path, this word asks for the public files.
GIT_BLOB = "git blob id"  # This serves as a checksum, beside the algorithms of `hashlib`.


@dataclass(frozen=True)
class Download:
    """This is a public file, with its checksum and the config key that names a local copy."""

    url: str
    algorithm: str
    digest: str
    most_bytes: int
    config_key: str


@dataclass(frozen=True)
class Inputs:
    """This is all that a dataset is read from.

    Attributes:
        files: These are the paths, by role. A given split has `test`, and perhaps `validation`.
        options: These are passed to the source's `read` as keywords.
        label_options: So are these, which change the items' labels but never the ratings. Datasets
            that differ only in them share the models that read no labels.
    """

    files: dict[str, str] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    label_options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Source:
    """A source is one kind of dataset entry in the config.

    Attributes:
        keys: This dataclass holds the entry's keys. Any of them selects the source.
        inputs: This is called with the keys, and the dataset's folder for files that rules make.
        read: This is called with the files, the `columns` of the config, and the options.
        outline: This is called with the keys, the `columns`, and what needs each needed column. It
            describes the items and the users without reading the ratings. Where a source has none,
            the config's attributes are checked when the data is joined.
        check_columns: This is called likewise before every run, so it reads as little as it can.
        path_keys: These keys hold a path, unless they hold one of the given words.
        downloads: The source may ask for these files, which lie under `DOWNLOADS`.
        caveat: The dataset's title ends with this.
    """

    keys: type
    inputs: Callable[[Any, str], Inputs]
    read: Callable[..., Dataset]
    outline: Callable[[Any, Any, Mapping[str, str]], Outline] | None = None
    check_columns: Callable[[Any, Any, Mapping[str, str]], None] | None = None
    path_keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    downloads: Mapping[str, Download] = field(default_factory=dict)
    caveat: str | None = None
