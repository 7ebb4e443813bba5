"""This module reads one sheet of an Excel workbook."""

import itertools
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from moregin.errors import InputError, is_out_of_memory, quoted, unknown
from moregin.files.archive import MEMBER_BYTES
from moregin.files.columns import ColumnNames, Layout
from moregin.files.grid import TYPED, Grid, text_columns
from moregin.files.headers import HEADER_WITHIN_LINES, Rows, find_header, has_required
from moregin.files.reading import Reading
from moregin.files.unpacking import members_of

LAST_ROW = 2**20


def open_workbook(path: Path, layout: Layout, names: ColumnNames, reading: Reading) -> Grid:
    """Choose a sheet, and find its header."""
    members_of(path, MEMBER_BYTES)
    with _workbook(path) as book:
        starts = {sheet.title: dict(_rows(sheet, HEADER_WITHIN_LINES)) for sheet in book.worksheets}
    title = _chosen(path, starts, layout, names, reading)
    width = max(map(len, starts[title].values()))
    first = {number: _padded(row, width) for number, row in starts[title].items()}
    header = find_header(path, {"": first}, layout, names, reading)
    numbers: list[int] = []

    def data(sheet: Any) -> Iterator[list[str]]:
        for number, row in _rows(sheet, LAST_ROW, width):
            if number > header.lines_before_data:
                numbers.append(number)
                yield _padded(row, width)

    def read() -> list[Any]:
        with _workbook(path) as book:
            return text_columns(data(book[title]), width)

    def place(row: int) -> str:
        return f"sheet {title!r}, row {numbers[row]}"

    where = f"{path}, sheet {title!r}, row {max(header.lines_before_data, 1)}"
    return Grid(where, header.names, read, place, is_guessed=header.is_guessed)


def _chosen(
    path: Path, starts: Mapping[str, Rows], layout: Layout, names: ColumnNames, reading: Reading
) -> str:
    """Return the stated sheet, or the one named as the table is, or the one with its columns."""
    if reading.sheet is not None and reading.sheet not in starts:
        raise InputError(f"{path}: {unknown('sheet', reading.sheet, starts)}")
    titles = [title for title in starts if starts[title] and reading.sheet in (None, title)]
    if not titles:
        raise InputError(f"{path}: there are no rows")
    named = [title for title in titles if title.strip().lower() == reading.table]
    fitting = [
        title
        for title in titles
        if any(has_required(row, layout, names) for row in starts[title].values())
    ]
    if len(titles := named or fitting or titles) > 1:
        raise InputError(
            f"{path}: the sheets {quoted(titles)} could each hold the table. Name one, as in "
            + reading.setting("sheet", repr(titles[0]))
        )
    return titles[0]


def _rows(sheet: Any, most: int, width: int | None = None) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that are not blank, as text, with their numbers."""
    sheet.reset_dimensions()  # Some programs state them wrongly, which would cut rows off.
    rows = itertools.islice(sheet.iter_rows(max_col=width, values_only=True), most)
    for number, values in enumerate(rows, 1):
        if "".join(row := list(map(_text, values))).strip():
            yield number, row


def _text(value: Any) -> str:
    # A workbook keeps 15 digits. Written with an exponent, a longer id or time is seen as rounded.
    if isinstance(value, int | float) and abs(value) >= 1e15:
        return f"{TYPED}{value:.14E}"
    return "" if value is None else TYPED * isinstance(value, float) + str(value)


def _padded(row: list[str], width: int) -> list[str]:
    return row + [""] * (width - len(row))


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import openpyxl

    try:
        with (
            path.open("rb") as file,
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
        ):
            yield book
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        if is_out_of_memory(error):
            raise
        raise InputError(f"{path}: not a whole workbook ({error})") from None
