"""One sheet of an Excel workbook."""

import itertools
import warnings
from contextlib import closing
from typing import Any

import pyarrow as pa

from moregin.core import limits
from moregin.core.errors import InputError, quoted, unknown
from moregin.files.grid import TYPED, Grid, NoRows
from moregin.files.headers import HEADER_WITHIN_LINES, Rows, find_header, has_required
from moregin.files.layouts import user_rows
from moregin.files.table_file import TableFile, reporting_damage, zip_members

LAST_ROW = 2**20


def read_workbook(file: TableFile) -> Grid:
    """Choose a sheet, find its header, and read its cells as text."""
    import openpyxl

    zip_members(file.path, limits.WORKBOOK_BYTES)
    with (
        reporting_damage(file.path, "not a whole workbook"),
        warnings.catch_warnings(action="ignore"),
        file.path.open("rb") as content,
        closing(openpyxl.load_workbook(content, read_only=True, data_only=True)) as book,
    ):
        starts = {sheet.title: _rows(sheet, HEADER_WITHIN_LINES) for sheet in book.worksheets}
        title = _chosen(file, starts)
        width = max(map(len, starts[title].values()))
        most = HEADER_WITHIN_LINES if file.header_only else LAST_ROW
        rows = _rows(book[title], most, None if file.has_user_rows else width)
    if file.has_user_rows:
        return user_rows(file, ((f"sheet {title!r}, row {at}", rows[at]) for at in rows))
    header = find_header(file, {"": {at: rows[at] for at in starts[title]}}, {})
    data = [at for at in rows if at > header.lines_before_data]
    return Grid(
        header.names,
        [pa.array([rows[at][column] for at in data], pa.string()) for column in range(width)],
        lambda row: f"sheet {title!r}, row {data[row]}",
        f", sheet {title!r}, row {header.line or 1}",
        is_guessed=header.is_guessed,
    )


def _chosen(file: TableFile, starts: dict[str, Rows]) -> str:
    """Return the stated sheet, or the one named as the table is, or the one with its columns."""
    reading = file.reading
    if reading.sheet is not None and reading.sheet not in starts:
        raise InputError(f"{file.path}: {unknown('sheet', reading.sheet, starts)}")
    if not (titles := [name for name in starts if starts[name] and reading.sheet in (None, name)]):
        raise NoRows(file.path)
    named = [title for title in titles if title.strip().lower() == reading.table]
    fitting = [name for name in titles if any(has_required(file, r) for r in starts[name].values())]
    if len(titles := named or fitting or titles) > 1:
        raise InputError(
            f"{file.path}: the sheets {quoted(titles)} could each hold the table. Name one, as in "
            + reading.setting("sheet", repr(titles[0]))
        )
    return titles[0]


def _rows(sheet: Any, most: int, width: int | None = None) -> Rows:
    """Return the rows that are not blank, as text, by their numbers."""
    sheet.reset_dimensions()  # Some programs state them wrongly, which would cut rows off.
    values = itertools.islice(sheet.iter_rows(max_col=width, values_only=True), most)
    rows = (list(map(_text, row)) for row in values)
    return {number: row for number, row in enumerate(rows, 1) if "".join(row).strip()}


def _text(value: Any) -> str:
    # A workbook keeps 15 digits. Written with an exponent, a longer id or time is seen as rounded.
    if isinstance(value, int | float) and abs(value) >= 1e15:
        return f"{TYPED}{value:.14E}"
    if isinstance(value, float):
        return f"{TYPED}{value}"
    return "" if value is None else str(value)
