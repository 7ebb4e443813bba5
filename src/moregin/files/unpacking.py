"""This module opens a file that may be compressed, as bytes or as text, within the size limit."""

import bz2
import codecs
import gzip
import io
import itertools
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from moregin import limits
from moregin.errors import InputError, is_out_of_memory, quoted
from moregin.files.reading import Reading

ZIP = b"PK\x03\x04"
BYTE_ORDER_MARK = "\ufeff"


def members_of(path: Path, most_bytes: int) -> list[str]:
    """Return the names of the files in a zip, and refuse one that may unpack beyond a size."""
    with _reporting_damage(path), zipfile.ZipFile(path) as archive:
        members = [
            one
            for one in archive.infolist()
            if not one.is_dir() and not one.filename.startswith("__MACOSX/")
        ]
    check_size(path, sum(one.file_size for one in members), most_bytes)
    # Python unpacks the other methods without bound.
    if any(one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for one in members):
        raise InputError(f"{path}: the zip is not deflated; unpack it")
    return [one.filename for one in members]


def _only_member(path: Path) -> Any:
    if len(names := members_of(path, limits.FILE_BYTES)) != 1:
        raise InputError(f"{path}: the zip holds {quoted(names)}; unpack it, and name one table")
    with zipfile.ZipFile(path) as archive:
        return archive.open(names[0])


# A compressed file is known by its first bytes.
UNPACKERS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zX": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda path: pa.input_stream(path, compression="zstd"),
    ZIP: _only_member,
}


def first_bytes(path: Path) -> bytes:
    """Return the four bytes by which a format is known."""
    with path.open("rb") as file:
        return file.read(4)


def check_size(path: Path, size: int, most_bytes: int | None = None) -> None:
    """Refuse a file that has, or unpacks to, more bytes than the limit."""
    if size > (limit := most_bytes or limits.FILE_BYTES):
        raise InputError(f"{path}: its size, unpacked, is above the limit of {limit:,} bytes")


@contextmanager
def unpacked(path: Path) -> Iterator[Any]:
    """Open a file for reading bytes, and unpack it on the way if it is compressed."""
    unpacker = _unpacker(path)
    with _reporting_damage(path), unpacker(path) if unpacker else path.open("rb") as stream:
        yield stream


def content_of(path: Path) -> bytes:
    """Return all that a file unpacks to. That is counted first, so that a refusal takes no memory."""
    with unpacked(path) as stream:
        size = lines = 0
        while chunk := stream.read(2**20):
            check_size(path, size := size + len(chunk))
            if (lines := lines + chunk.count(b"\n")) > limits.ROWS + 1:
                raise InputError(f"{path}: its lines are above the limit of {limits.ROWS:,} rows")
    with unpacked(path) as stream:
        return stream.read()


def arrow_stream(path: Path, reading: Reading, replacing: tuple[str, str] | None = None) -> Any:
    """Open a text file for Arrow, which takes UTF-8. One piece of text may be replaced in it."""
    is_utf8 = codecs.lookup(reading.encoding).name == "utf-8"
    if is_utf8 and not replacing and not _unpacker(path):
        return pa.input_stream(path, compression=None)
    with _decoding(path, reading):
        content = (
            content_of(path) if is_utf8 else content_of(path).decode(reading.encoding).encode()
        )
    if replacing:
        content = content.replace(replacing[0].encode(), replacing[1].encode())
    return pa.BufferReader(content)


@contextmanager
def lines_of(path: Path, reading: Reading, longest: int = -1) -> Iterator[Iterator[str]]:
    """Open a text file as its lines with their ends. One above `longest` comes in pieces."""
    with _decoding(path, reading), unpacked(path) as stream:
        text = io.TextIOWrapper(stream, reading.encoding, newline="")
        first = text.readline(longest).removeprefix(BYTE_ORDER_MARK)
        yield itertools.chain([first], iter(lambda: text.readline(longest), ""))


def _not_decodable(path: Path, line: int, reading: Reading) -> InputError:
    """Return the error for text that is not in the stated encoding."""
    cure = (
        f"Name its encoding, as in {reading.setting('encoding', 'cp1252')}. Excel saves CSV as "
        "cp1252 and Unicode text as utf-16, and MovieLens's .dat files are latin-1"
        if reading.table
        else "Save the file as UTF-8"
    )
    return InputError(f"{path}, line {line}: the text is not {reading.encoding.upper()}. {cure}")


def _unpacker(path: Path) -> Callable[[Path], Any] | None:
    start = first_bytes(path)
    return next((UNPACKERS[known] for known in UNPACKERS if start.startswith(known)), None)


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        EOFError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        if is_out_of_memory(error):
            raise
        raise InputError(f"{path}: it cannot be read to its end ({error})") from None


@contextmanager
def _decoding(path: Path, reading: Reading) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        line = 1
        with unpacked(path) as stream, suppress(UnicodeError):
            text = io.TextIOWrapper(stream, reading.encoding, errors="replace")
            while (chunk := text.read(2**16)) and "\ufffd" not in chunk:
                line += chunk.count("\n")
            line += chunk.partition("\ufffd")[0].count("\n")
        raise _not_decodable(path, line, reading) from None
