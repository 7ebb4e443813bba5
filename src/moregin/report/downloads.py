"""Files put inside the page, so that its downloads work wherever it is sent."""

import base64
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from moregin.files.output import spreadsheet_text, with_note
from moregin.report.text_tables import TextTable, latex, markdown

FORMATS = {
    ".tex": ("LaTeX", "text/x-tex"),
    ".md": ("Markdown", "text/markdown"),
    ".svg": ("SVG", "image/svg+xml"),
    ".pdf": ("PDF", "application/pdf"),
    ".csv": ("CSV", "text/csv"),
}
LONGEST_NAME = 60  # A file system allows 255 bytes, and a letter may take four.


class Download(NamedTuple):
    """The name of a format, the name to save a file under, and its data URL."""

    format: str
    name: str
    address: str


def of_files(name: str, paths: Iterable[Path]) -> list[Download]:
    """Offer files that hold one thing in several formats, each under `name` and its own ending."""
    return _offered(name, {path.suffix: path.read_bytes() for path in paths})


def of_table(name: str, table: TextTable, values: Sequence[Sequence[Any]] = ()) -> list[Download]:
    """Offer a table. Its CSV file has the same cells, or else `values`, which start with a header."""
    header, *rows = values or [table.header, *table.rows]
    titled = ([*row, table.title] for row in rows)
    texts = {
        ".tex": latex([table], file_name(name)),
        ".md": markdown(table),
        ".csv": spreadsheet_text(*with_note([*header, "title"], titled, table.all_notes)),
    }
    return _offered(name, {ending: text.encode() for ending, text in texts.items()})


def file_name(name: str) -> str:
    """Keep of a name what is safe in any file system, and in LaTeX's `\\input`."""
    whole = re.sub(r"\W+", "-", name).strip("-")
    if len(whole) <= LONGEST_NAME:
        return whole
    checksum = zlib.crc32(whole.encode())  # Long names stay distinct.
    return f"{whole[: LONGEST_NAME - 9]}-{checksum:08x}"


def _offered(name: str, by_ending: Mapping[str, bytes]) -> list[Download]:
    encoded = {ending: base64.b64encode(content).decode() for ending, content in by_ending.items()}
    return [
        Download(form, file_name(name) + ending, f"data:{media_type};base64,{encoded[ending]}")
        for ending, (form, media_type) in FORMATS.items()
        if ending in encoded
    ]
