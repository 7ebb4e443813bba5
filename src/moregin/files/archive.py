"""This module finds and reads one named file, called the member, in a folder or a zip."""

import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import TypeVar

from moregin.errors import InputError
from moregin.files.atomic import PathLike

T = TypeVar("T")
MEMBER_BYTES = 256 * 2**20  # This caps a dataset's member, and all that a workbook unpacks to.


def member_path(folder: Path, name: str) -> Path:
    """Return the path of the file `name` in `folder`, or else in one of its direct subfolders.

    Subfolders are searched because unpacking a zip usually makes one.
    """
    found = [folder / name] if (folder / name).is_file() else sorted(folder.glob(f"*/{name}"))
    return _only(found, folder, name)


def is_the_member(source: PathLike, name: str) -> bool:
    """Tell, by its extension, whether `source` is the file itself and not a zip that holds it."""
    return Path(source).suffix.lower() == Path(name).suffix


def read_member(source: PathLike, name: str) -> bytes:
    """Return the bytes of the file `name`, where `source` is that file or a zip that holds it.

    A file above `MEMBER_BYTES` is refused. A zip is never unpacked to disk, so the paths in it
    cannot cause a write anywhere.
    """
    if is_the_member(source, name):
        _check_size(source, Path(source).stat().st_size)
        return Path(source).read_bytes()
    try:
        with zipfile.ZipFile(source) as archive:
            found = [
                info for info in archive.infolist() if PurePosixPath(info.filename).name == name
            ]
            info = _only(found, source, name)
            _check_size(f"{source}: {name}", info.file_size)
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                # Python unpacks the other methods without bound.
                raise InputError(
                    f"{source}: {name} is not deflated; unpack it, and name the folder"
                )
            with archive.open(info) as member:
                return member.read(MEMBER_BYTES)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{source}: neither a folder nor a whole, plain zip ({error})") from None


def _only(found: list[T], where: object, name: str) -> T:
    """Return the single match, or raise an `InputError` that says how many there are."""
    if len(found) != 1:
        raise InputError(
            f"{where}: it holds {len(found) or 'no'} files named {name}; one is needed"
        )
    return found[0]


def _check_size(what: object, size: int) -> None:
    if size > MEMBER_BYTES:
        raise InputError(f"{what}: {size:,} bytes is above the limit of {MEMBER_BYTES:,}")
