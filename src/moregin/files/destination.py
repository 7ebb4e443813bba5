"""The place that a user names for a command's result."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from moregin.core.errors import InputError
from moregin.core.types import Array
from moregin.files.atomic import replacing
from moregin.files.formats import Format, output_format
from moregin.files.output import write_in_format

STANDARD_OUTPUT = 1


@dataclass(frozen=True)
class Destination:
    """A file or a stream that `checked_destination` has found fit for a table.

    Attributes:
        name: The path as the user gave it.
        file: The regular file that `name` leads to, or None for a pipe or a device.
    """

    name: str
    format: Format
    file: Path | None

    def write(self, lists: Any, run_name: str) -> None:
        """Write a frame of lists. `run_name` is for a TREC run."""
        columns = {name: lists[name].to_numpy() for name in lists.columns}
        for role in columns.keys() & {"user", "item"}:
            columns[role] = _plain_ids(columns[role])
        with self._opened() as file:
            write_in_format(file, self.format, columns, run_name)

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        """Open it for writing. A file is replaced atomically, and keeps its permissions."""
        if self.file:
            with replacing(self.file) as partial, partial.open("wb") as file:
                with suppress(OSError):  # The file may be new, or its file system without modes.
                    shutil.copymode(self.file, partial)
                yield file
            return
        # Opened by name, a file that the shell appends to would be emptied.
        stream = os.dup(STANDARD_OUTPUT) if _is_standard_output(self.name) else self.name
        try:
            with open(stream, "wb") as file:
                yield file
        except OSError as error:
            raise _unwritable(self.name, error.strerror or str(error)) from None


def checked_destination(name: str, inputs: Iterable[str], kind: str | None = None) -> Destination:
    """Follow any symbolic links in `name`, and refuse now what could not be written later."""
    try:
        mode = os.stat(name).st_mode
    except FileNotFoundError:
        mode = stat.S_IFREG
    except OSError as error:
        raise _unwritable(name, error.strerror or str(error)) from None
    if stat.S_ISDIR(mode) or os.path.basename(name) in ("", ".", ".."):
        raise _unwritable(name, "it names a folder")
    file = Path(name).resolve()
    if file.exists() and any(Path(path).exists() and file.samefile(path) for path in inputs):
        raise InputError(f"{name}: --out would overwrite an input")
    form = output_format(name, file, kind=kind)
    if not stat.S_ISREG(mode) or _is_standard_output(name):
        return Destination(name, form, None)
    if cause := why_unwritable(file) or why_unwritable(file.parent):
        raise _unwritable(name, cause)
    return Destination(name, form, file)


def why_unwritable(path: Path) -> str | None:
    """Say why a file or folder can be neither changed nor created, or return None if it can."""
    nearest = next(place for place in (path, *path.parents) if os.path.exists(place))
    if nearest != path and not nearest.is_dir():
        return f"{nearest} is not a folder"
    return None if os.access(nearest, os.W_OK) else f"{nearest} is read-only"


def _plain_ids(ids: Array) -> Array:
    """Return ids as integers or as text, which any format holds. The float 7.0 is the id 7."""
    if ids.dtype.kind in "iu":
        return ids
    if ids.dtype.kind == "f" and (np.abs(ids) < 2**63).all() and not (ids % 1).any():
        return ids.astype(np.int64)
    return np.array([str(name) for name in ids], object)


def _is_standard_output(name: str) -> bool:
    with suppress(OSError):
        return os.path.samestat(os.stat(name), os.fstat(STANDARD_OUTPUT))
    return False


def _unwritable(name: str, cause: str) -> InputError:
    return InputError(f"{name}: cannot be written: {cause}")
