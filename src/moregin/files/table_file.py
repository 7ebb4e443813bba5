"""A table's file, which may be compressed, as bytes or as text within the size limit."""

import bz2
import codecs
import gzip
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from moregin.core import limits
from moregin.core.errors import InputError, is_out_of_memory, quoted
from moregin.files.columns import ColumnNames, Layout
from moregin.files.reading import Reading

ZIP = b"PK\x03\x04"
IF_NOT_TEXT = "If it is no text, save it as CSV, Parquet or .xlsx"


@dataclass(frozen=True)
class TableFile:
    """A file, with the columns that are looked for in it and the settings for reading it.

    With `header_only`, a reader may leave out the rows.
    """

    path: Path
    layout: Layout
    names: ColumnNames
    reading: Reading
    header_only: bool = False

    @property
    def has_user_rows(self) -> bool:
        """Whether each row is a user and all their items."""
        return self.reading.layout == "user_rows" and self.reading.holds_pairs

    def is_zip_with(self, member: str) -> bool:
        """Tell whether it is a zip that holds a file of this name."""
        return first_bytes(self.path) == ZIP and member in zip_members(self.path)

    def content(self, most: int = -1) -> bytes:
        """Return the first bytes that it unpacks to, or all."""
        with reporting_damage(self.path, "it cannot be read to its end"):
            start = first_bytes(self.path)
            unpacker = next((UNPACKERS[key] for key in UNPACKERS if start.startswith(key)), None)
            if unpacker and most < 0:
                _check_unpacked_size(self.path, unpacker)
            with unpacker(self.path) if unpacker else self.path.open("rb") as stream:
                return stream.read() if most < 0 else stream.read(most)

    def text(self, most_bytes: int = -1) -> str:
        """Return the start of its text, or all of it."""
        content, encoding = self.content(most_bytes), self.reading.encoding
        try:
            text = codecs.getincrementaldecoder(encoding)().decode(content, final=most_bytes < 0)
        except UnicodeError as error:
            before = content[: getattr(error, "start", 0)].decode(encoding, "replace")
            cure = (
                f"Name its encoding, as in {self.reading.setting('encoding', 'cp1252')}. Excel saves "
                "CSV as cp1252 and Unicode text as utf-16, and MovieLens's .dat files are latin-1"
                if self.reading.table
                else "Save the file as UTF-8"
            )
            cause = f"the text is not {encoding.upper()}. {cure}. {IF_NOT_TEXT}"
            raise self.error(line_at(before, len(before)), cause) from None
        return text.removeprefix("\ufeff")

    def error(self, line: int, cause: str) -> InputError:
        """Return an error that names the file and one of its lines."""
        return InputError(f"{self.path}, line {line}: {cause}")


def first_bytes(path: Path) -> bytes:
    """Return the four bytes by which a format is known."""
    with path.open("rb") as file:
        return file.read(4)


def line_at(text: str, position: int) -> int:
    """Return the number of the line that holds a position."""
    return text.count("\n" if "\n" in text else "\r", 0, position) + 1


def check_size(what: object, size: int, most_bytes: int | None = None) -> None:
    """Refuse a file that has, or unpacks to, more bytes than the limit."""
    if size > (limit := most_bytes or limits.FILE_BYTES):
        raise InputError(f"{what}: its size, unpacked, is above the limit of {limit:,} bytes")


def zip_members(path: Path, most_bytes: int | None = None) -> list[str]:
    """Return the names of the files in a zip, and refuse one that may unpack beyond a size."""
    with reporting_damage(path, "it cannot be read to its end"), zipfile.ZipFile(path) as archive:
        members = [info for info in archive.infolist() if not info.is_dir()]
    check_size(path, sum(info.file_size for info in members), most_bytes)
    # Python unpacks the other methods without bound.
    if {info.compress_type for info in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise InputError(f"{path}: the zip is not deflated; unpack it")
    return [info.filename for info in members if not info.filename.startswith("__MACOSX/")]


@contextmanager
def reporting_damage(path: object, cause: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into an error that names the file."""
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) or is_out_of_memory(error):
            raise
        raise InputError(f"{path}: {cause} ({error})") from None


def _check_unpacked_size(path: Path, unpacker: Callable[[Path], Any]) -> None:
    """Count the bytes and the lines beforehand, so that a refusal takes no memory."""
    size = lines = 0
    with unpacker(path) as stream:
        while chunk := stream.read(2**20):
            check_size(path, size := size + len(chunk))
            if (lines := lines + chunk.count(b"\n")) > limits.ROWS + 1:
                raise InputError(f"{path}: its lines are above the limit of {limits.ROWS:,} rows")


def _only_member(path: Path) -> Any:
    if len(names := zip_members(path)) != 1:
        raise InputError(f"{path}: the zip holds {quoted(names)}; unpack it, and name one table")
    with zipfile.ZipFile(path) as archive:
        return archive.open(names[0])


UNPACKERS: dict[bytes, Callable[[Path], Any]] = {  # by the bytes that a file starts with.
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zX": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda path: pa.input_stream(path, compression="zstd"),
    ZIP: _only_member,
}
