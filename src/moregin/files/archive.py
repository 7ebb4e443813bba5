"""One named file, called the member, in a folder or a zip."""

import codecs
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TypeVar

from moregin.core.errors import InputError
from moregin.files.atomic import PathLike
from moregin.files.columns import Layout
from moregin.files.delimited import read_delimited
from moregin.files.reading import USUAL, Reading
from moregin.files.table import Table, table_of_grid
from moregin.files.table_file import TableFile, check_size, reporting_damage, zip_members

T = TypeVar("T")


def member_path(folder: Path, name: str) -> Path:
    """Return the path of the file `name` in `folder`, or else in one of its direct subfolders.

    Subfolders are searched because unpacking a zip usually makes one.
    """
    found = [folder / name] if (folder / name).is_file() else sorted(folder.glob(f"*/{name}"))
    return _only(found, folder, name)


def is_the_member(source: PathLike, name: str) -> bool:
    """Tell, by its extension, whether `source` is the file itself and not a zip that holds it."""
    return Path(source).suffix.lower() == Path(name).suffix


def holds_member(source: PathLike, name: str) -> bool:
    """Tell whether a folder or a zip holds a file of this name. What cannot be read holds none."""
    if (path := Path(source)).is_dir():
        return (path / name).is_file() or any(path.glob(f"*/{name}"))
    try:
        return any(PurePosixPath(member).name == name for member in zip_members(path))
    except InputError:
        return False


def read_member(source: PathLike, name: str, most: int = -1) -> bytes:
    """Return the first bytes of the file `name`, or all. `source` is it, or a zip that holds it.

    A zip is never unpacked to disk, so the paths in it cannot cause a write anywhere.
    """
    if is_the_member(source, name):
        check_size(source, Path(source).stat().st_size)
        with open(source, "rb") as file:
            return file.read(most)
    with (
        reporting_damage(source, "neither a folder nor a whole, plain zip"),
        zipfile.ZipFile(source) as archive,
    ):
        found = [path for path in zip_members(Path(source)) if PurePosixPath(path).name == name]
        info = archive.getinfo(_only(found, source, name))
        with archive.open(info) as member:
            return member.read(info.file_size if most < 0 else most)


def member_table(source: PathLike, name: str, layout: Layout, reading: Reading = USUAL) -> Table:
    """Read the delimited text that `read_member` returns."""
    label = str(source) if is_the_member(source, name) else f"{source}: {name}"
    file = _Member(Path(label), layout, {}, reading, source=source, name=name)
    return table_of_grid(label, read_delimited(file), file, "It needs a header")


@dataclass(frozen=True, kw_only=True)
class _Member(TableFile):
    source: PathLike
    name: str

    def content(self, most: int = -1) -> bytes:
        return read_member(self.source, self.name, most).removeprefix(codecs.BOM_UTF8)


def _only(found: list[T], where: object, name: str) -> T:
    """Return the single match, or raise an `InputError` that says how many there are."""
    if len(found) != 1:
        raise InputError(
            f"{where}: it holds {len(found) or 'no'} files named {name}; one is needed"
        )
    return found[0]
