"""What a source of datasets is. `sources` names the built-in ones."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from moregin.core.errors import KeyedError, quoted
from moregin.core.outline import Outline
from moregin.core.types import Dataset

DOWNLOADS = "cache/downloads"
DOWNLOADED = "downloaded"  # In place of a path, this word asks for the public files.
GIT_BLOB = "git blob id"  # a checksum, beside the algorithms of `hashlib`.
GITHUB = "https://raw.githubusercontent.com"
# The paper's authors keep both its datasets here.
CONFIGRE = f"{GITHUB}/davidcontrerasaguilar/CONFIGRE/c3337363bf6f68f30c70af6062edf5a23bd5709a"


@dataclass(frozen=True)
class Download:
    """A public file, with its checksum and the config key that names a local copy."""

    url: str
    algorithm: str
    digest: str
    most_bytes: int
    config_key: str


@dataclass(frozen=True)
class Folder:
    """A dataset's files, which are in the entry's `folder` or else are downloaded from GitHub.

    Attributes:
        origins: By subfolder, its `OWNER/REPOSITORY/COMMIT/PATH`. The folder itself is "".
        files: By role, the path in the folder and the git blob id.
    """

    name: str
    origins: Mapping[str, str]
    files: Mapping[str, tuple[str, str]]

    @property
    def downloads(self) -> dict[str, Download]:
        """The files in the order of their roles, by their names under `DOWNLOADS`."""
        downloads = {}
        for path, blob in self.files.values():
            subfolder, _, name = path.rpartition("/")
            url = f"{GITHUB}/{self.origins[subfolder]}/{name}"
            file = Download(url, GIT_BLOB, blob, 2 * 10**8, "folder")
            downloads[f"{self.name.lower()}-{name}"] = file
        return downloads

    def paths(self, folder: str) -> dict[str, str]:
        """Return the files' paths by role, and refuse a folder that lacks one."""
        if folder == DOWNLOADED:
            paths = (f"{DOWNLOADS}/{name}" for name in self.downloads)
            return dict(zip(self.files, paths, strict=True))
        if absent := [path for path, _ in self.files.values() if not Path(folder, path).is_file()]:
            raise KeyedError(
                ["folder"], f"{folder} is not {self.name}'s: it lacks {quoted(absent)}"
            )
        return {role: str(Path(folder, path)) for role, (path, _) in self.files.items()}


@dataclass(frozen=True)
class Inputs:
    """All that a dataset is read from.

    Attributes:
        files: The paths, by role. A given split has `test`, and perhaps `validation`.
        options: Passed to the source's `read` as keywords.
        label_options: So are these, which change the items' labels but never the ratings. Datasets
            that differ only in them share the models that read no labels.
    """

    files: dict[str, str] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    label_options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Source:
    """One kind of dataset entry in the config.

    Attributes:
        keys: The dataclass of the entry's keys. An entry has the first source with all its keys.
        inputs: Called with the keys, and the dataset's folder for files that rules make.
        read: Called with the files, the config's `columns`, its `Cleaning`, and the options.
        outline: Called with the keys, the `columns`, and what needs each needed column. It
            describes the items and the users without reading the ratings. Where a source has none,
            the config's attributes are checked when the data is joined.
        check_columns: Called likewise before every run, so it reads as little as it can.
        path_keys: The keys that hold a path, unless they hold one of the given words.
        downloads: The source may ask for these files, which lie under `DOWNLOADS`.
        printed_cells: From the keys, names the paper's cells to show unless the entry says.
        caveat: The dataset's title ends with this.
        user_codes: By a column of the users, what the report calls each of its codes.
    """

    keys: type
    inputs: Callable[[Any, str], Inputs]
    read: Callable[..., Dataset]
    outline: Callable[[Any, Any, Mapping[str, str]], Outline] | None = None
    check_columns: Callable[[Any, Any, Mapping[str, str]], None] | None = None
    path_keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    downloads: Mapping[str, Download] = field(default_factory=dict)
    printed_cells: Callable[[Any], str | None] = lambda keys: None
    caveat: str | None = None
    user_codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
