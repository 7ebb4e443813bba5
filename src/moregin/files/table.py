"""This module tells a file's format, and reads the wanted columns of it or of a pandas frame."""

import itertools
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from moregin import limits
from moregin.errors import InputError
from moregin.files.atomic import PathLike
from moregin.files.columns import (
    ColumnNames,
    Layout,
    columns_for,
    find_columns,
    stated_names,
    untyped,
)
from moregin.files.delimited import open_delimited
from moregin.files.frames import open_frame
from moregin.files.grid import Grid, check_rows
from moregin.files.headers import HEADER_WITHIN_LINES
from moregin.files.json_records import open_json_array, open_json_lines
from moregin.files.parquet import PARQUET, open_parquet
from moregin.files.reading import USUAL, Reading
from moregin.files.shapes import FLAG
from moregin.files.unpacking import ZIP, check_size, first_bytes, lines_of, members_of, unpacked
from moregin.files.workbook import open_workbook

log = logging.getLogger(__name__)

NUMBER_CELL = r"\s*-?[\d.,]+([eE][+-]?\d+)?\s*"
OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old or encrypted workbook; save it as .xlsx or CSV",
    rb".{257}ustar[\0 ]|7z\xbc\xaf|Rar!\x1a|PK\x03\x04|\x1f\x8b": "an archive; unpack it",
    rb"\x80[\x02-\x05]|\x93NUMPY|\x89HDF|ARROW1|SQLite format": (
        "a binary format that is not read; save it as CSV or Parquet"
    ),
}


@dataclass(frozen=True)
class Table:
    """A table holds the columns of a file or a frame, and can say where a cell came from.

    Attributes:
        source: This names the file or the frame in messages.
        columns: This holds an Arrow array for each role.
        headers: This holds the source's own column name for each role.
        place: This describes where a row stands in the source, for messages.
        others: This holds the columns without a role, by their names.
        reading: These settings say how its cells are read.
        delimiter: This separates the fields, if the source is delimited text.
        is_guessed: This says that the source has no header, and the roles come from its rows.
        sequences: The source says that these columns, by name, hold values joined by spaces.
        names: These are the column names that the user has stated.
    """

    source: str
    columns: dict[str, Any]
    headers: dict[str, str]
    place: Callable[[int], str]
    others: dict[str, Any] = field(default_factory=dict)
    reading: Reading = USUAL
    delimiter: str | None = None
    is_guessed: bool = False
    sequences: frozenset[str] = frozenset()
    names: ColumnNames = field(default_factory=dict)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def unused_numbers(self, names: ColumnNames) -> list[str]:
        """List the columns without a role that start with a number. One may be a missing role's."""
        taken = {name for role in names for name in stated_names(names, role)}
        return [
            name
            for name, column in self.others.items()
            if name and name not in taken and re.fullmatch(NUMBER_CELL, str(column[0]))
        ]

    def error(self, row: int, role: str, cause: str) -> InputError:
        """Return an error that names the source, the row and the column of a bad cell."""
        return InputError(
            f"{self.source}, {self.place(row)}, column {self.headers[role]!r}: {cause}"
        )


def read_table(
    path: PathLike, layout: Layout, names: ColumnNames | None = None, reading: Reading = USUAL
) -> Table:
    """Read a file in any format of docs/formats.md, and find the columns of `layout` in it."""
    grid = _opened(Path(path), layout, names or {}, reading)
    return _table(str(Path(path)), grid, layout, names or {}, reading, _if_headerless(reading))


def check_header(
    path: PathLike, layout: Layout, names: ColumnNames, reading: Reading = USUAL
) -> None:
    """Raise what `read_table` would raise about a file's header. Only JSON is read to its end."""
    grid = _opened(Path(path), layout, names, reading)
    _roles(grid, layout, names, _if_headerless(reading))


def table_of_frame(
    frame: Any,
    source: str,
    layout: Layout,
    names: ColumnNames | None = None,
    reading: Reading = USUAL,
) -> Table:
    """Convert a pandas frame to a table, which messages will call `source`."""
    grid = open_frame(frame, source, layout, names or {})
    advice = ". If the index holds it, give the index that name with `rename_axis`"
    return _table(source, grid, layout, names or {}, reading, advice)


def _if_headerless(reading: Reading) -> str:
    example = reading.setting("header", "[NAME, ...]", "NAME,...")
    return f". If the file has no header, name its columns with {example}; see also `delimiter`"


def _opened(path: Path, layout: Layout, names: ColumnNames, reading: Reading) -> Grid:
    """Tell the format from the first bytes, and hand the file to the reader of that format."""
    if path.is_dir():
        return open_parquet(path)
    if not path.is_file():
        raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    check_size(path, path.stat().st_size)
    if first_bytes(path) == ZIP and "xl/workbook.xml" in members_of(path, limits.FILE_BYTES):
        return open_workbook(path, layout, names, reading)
    with unpacked(path) as stream:
        start = stream.read(512)
    if start.startswith(PARQUET) or path.suffix.lower() == ".parquet":
        return open_parquet(path)
    for pattern, cause in OTHER_FORMATS.items():
        if re.match(pattern, start, re.S):
            raise InputError(f"{path}: {cause}")
    with lines_of(path, reading, limits.LINE_LENGTH) as lines:
        first_lines = list(itertools.islice(lines, HEADER_WITHIN_LINES))
    if is_json := re.match(r'\s*(\[\s*)?\{\s*"', "".join(first_lines)):
        return (open_json_array if is_json[1] else open_json_lines)(path, reading)
    return _with_flags_joined(open_delimited(path, first_lines, layout, names, reading))


def _with_flags_joined(grid: Grid) -> Grid:
    """Replace the last columns of MovieLens's u.item, a 0 or 1 for each genre, by a list of genres."""
    genres = [name.removeprefix(FLAG) for name in grid.header if name.startswith(FLAG)]
    if not genres or not grid.is_guessed:
        return grid

    def read() -> list[Any]:
        columns = grid.read()
        flags = [pc.equal(column, "1").to_pylist() for column in columns[-len(genres) :]]
        held = [list(itertools.compress(genres, own)) for own in zip(*flags, strict=True)]
        return [*columns[: -len(genres)], pa.array(held, pa.list_(pa.string()))]

    return replace(grid, header=[*grid.header[: -len(genres)], "categories"], read=read)


def _roles(grid: Grid, layout: Layout, names: ColumnNames, advice: str) -> dict[str, int]:
    """Find the columns. A guessed header has the usual names, whatever those of other files are."""
    if grid.is_guessed:
        names = {
            role: own
            for role, own in names.items()
            if not own or role in layout.computed or columns_for(grid.header, role, names)
        }
    return find_columns(grid.where, grid.header, layout, names, advice)


def _table(
    source: str, grid: Grid, layout: Layout, names: ColumnNames, reading: Reading, advice: str
) -> Table:
    found, columns = _roles(grid, layout, names, advice), grid.read()
    check_rows(source, len(columns[0]))
    if grid.is_guessed:
        log.warning(
            f"{source}: no header, so the columns are taken as {', '.join(grid.header).strip(', ')}"
            ". If they are others, set `header`"
        )
    header = list(map(untyped, grid.header))
    return Table(
        source,
        {role: columns[index] for role, index in found.items()},
        {role: header[index] for role, index in found.items()},
        grid.place,
        {name: columns[index] for index, name in enumerate(header) if index not in found.values()},
        reading,
        grid.delimiter,
        grid.is_guessed,
        frozenset(untyped(name) for name in grid.header if name.strip().endswith(":token_seq")),
        names,
    )
