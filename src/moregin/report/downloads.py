"""This module puts files inside the page, so that its downloads work wherever it is sent."""

import base64
import re
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from moregin.report.text_tables import TextTable, write_all_formats

FORMATS = {
    ".tex": ("LaTeX", "text/x-tex"),
    ".md": ("Markdown", "text/markdown"),
    ".svg": ("SVG", "image/svg+xml"),
    ".pdf": ("PDF", "application/pdf"),
    ".csv": ("CSV", "text/csv"),
}
LONGEST_NAME = 60  # A file system allows 255 bytes, and a letter may take four.


class Download(NamedTuple):
    """A download is the name of a format, the name to save a file under, and its data URL."""

    format: str
    name: str
    address: str


def of_files(name: str, paths: Iterable[Path]) -> list[Download]:
    """Offer files that hold one thing in several formats, each under `name` and its own ending."""
    by_ending = {path.suffix: path for path in paths}
    return [
        Download(form, file_name(name) + ending, _data_url(media_type, by_ending[ending]))
        for ending, (form, media_type) in FORMATS.items()
        if ending in by_ending
    ]


def of_table(name: str, table: TextTable, *values: Sequence[Any]) -> list[Download]:
    """Offer a table. Its CSV file has the same cells, or else `values`, which start with a header."""
    header, *rows = values or (
        [*table.header, "title"],
        *([*row, table.title] for row in table.rows),
    )
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{file_name(name)}.{ending}") for ending in ("md", "csv", "tex")]
        write_all_formats(paths, [table], header, rows)
        return of_files(name, paths)


def file_name(name: str) -> str:
    """Keep of a name what is safe in any file system, and in LaTeX's `\\input`."""
    whole = re.sub(r"\W+", "-", name).strip("-")
    if len(whole) <= LONGEST_NAME:
        return whole
    return (
        f"{whole[: LONGEST_NAME - 9]}-{zlib.crc32(whole.encode()):08x}"  # Long names stay distinct.
    )


def _data_url(media_type: str, path: Path) -> str:
    return f"data:{media_type};base64,{base64.b64encode(path.read_bytes()).decode()}"
