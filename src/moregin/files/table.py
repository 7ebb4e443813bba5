"""The wanted columns of a file in any format, or of a pandas frame."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from moregin.core.errors import InputError
from moregin.files.atomic import PathLike
from moregin.files.columns import (
    ColumnNames,
    Layout,
    columns_for,
    find_columns,
    stated_names,
    untyped,
)
from moregin.files.frames import open_frame
from moregin.files.grid import Grid, check_rows
from moregin.files.headers import if_headerless
from moregin.files.layouts import unnested, with_one_hot
from moregin.files.matrices import matrix_grid
from moregin.files.readers import read_grid
from moregin.files.reading import USUAL, Reading
from moregin.files.shapes import GENRES_100K
from moregin.files.table_file import TableFile, reporting_damage

log = logging.getLogger(__name__)

NUMBER_CELL = r"\s*-?[\d.,]+([eE][+-]?\d+)?\s*"


@dataclass(frozen=True)
class Table:
    """The columns of a file or a frame, which can say where a cell came from.

    Attributes:
        source: The file's or the frame's name in messages.
        columns: An Arrow array for each role.
        headers: The source's own column name for each role.
        place: Says where a row stands in the source, for messages.
        others: The columns without a role, by their names.
        delimiter: None unless the source is delimited text.
        is_guessed: The source has no header, and the roles come from its rows.
        sequences: The source says that these columns, by name, hold values joined by spaces.
        names: The column names that the user has stated.
        is_reshaped: Its rows are not those of the source.
        item_numbers: The ids of a matrix's columns.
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
    is_reshaped: bool = False
    item_numbers: range | None = None
    # What `cells` has made of the columns. A copy by `replace` starts without it.
    parsed: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def other(self, name: str) -> "Table":
        """Return the table with one of `others`, whose name is its role."""
        columns = self.columns | {name: self.others[name]}
        return replace(self, columns=columns, headers=self.headers | {name: name})

    def unused_numbers(self, names: ColumnNames) -> list[str]:
        """List the columns without a role that start with a number. One may be a missing role's."""
        taken = {name for role in names for name in stated_names(names, role)}
        return [
            name
            for name, column in self.others.items()
            if name and name not in taken and re.fullmatch(NUMBER_CELL, str(column[0]))
        ]

    def where(self, role: str) -> str:
        """Name the source and a column, for a message."""
        return f"{self.source}, column {self.headers[role]!r}"

    def error(self, row: int, role: str, cause: str) -> InputError:
        """Return an error that names the source, the row and the column of a bad cell."""
        return InputError(
            f"{self.source}, {self.place(row)}, column {self.headers[role]!r}: {cause}"
        )


def read_table(
    path: PathLike, layout: Layout, names: ColumnNames | None = None, reading: Reading = USUAL
) -> Table:
    """Read a file in any format of docs/formats.md, and find the columns of `layout` in it."""
    file = TableFile(Path(path), layout, names or {}, reading)
    return table_of_grid(str(file.path), read_grid(file), file, if_headerless(file))


def check_header(
    path: PathLike, layout: Layout, names: ColumnNames, reading: Reading = USUAL
) -> list[str]:
    """Return the roles that `read_table` would find in a file, from as few rows as will do."""
    file = TableFile(Path(path), layout, names, reading, header_only=True)
    return list(table_of_grid(str(file.path), read_grid(file), file, if_headerless(file)).columns)


def table_of_frame(
    frame: Any,
    source: str,
    layout: Layout,
    names: ColumnNames | None = None,
    reading: Reading = USUAL,
) -> Table:
    """Convert a pandas frame or a SciPy sparse matrix to a table, which messages call `source`."""
    if hasattr(frame, "tocoo"):
        with reporting_damage(source, "not a matrix of numbers"):
            grid = matrix_grid(frame, layout, reading)
    else:
        grid = open_frame(frame, source, layout, names or {})
    advice = "If the index holds it, give the index that name with `rename_axis`"
    return table_of_grid(source, grid, TableFile(Path(), layout, names or {}, reading), advice)


def table_of_grid(source: str, grid: Grid, file: TableFile, if_no_ids: str) -> Table:
    """Bring a grid to one row for each pair or item, and find the roles of its columns."""
    layout, names, reading = file.layout, file.names, file.reading
    if grid.is_guessed and GENRES_100K[0] in grid.header:
        grid = with_one_hot(source, grid, {"categories": GENRES_100K})
    elif reading.one_hot:
        grid = with_one_hot(source, grid, reading.one_hot)
    if reading.holds_pairs and len(grid):
        grid = unnested(source, grid, layout, names, reading)
    usable = {
        role: stated
        for role, stated in names.items()
        if not (stated and (grid.is_guessed or grid.is_reshaped))
        or role in layout.computed
        or columns_for(grid.header, role, names)
    }
    advice = f". The header reads: {shown(grid.header_text)}" if grid.header_text else ""
    if not any(columns_for(grid.header, role, usable) for role in layout.required):
        advice += f". {if_no_ids}"
    found = find_columns(source + grid.header_place, grid.header, layout, usable, advice)
    if not file.header_only:
        check_rows(source, len(grid))
    if grid.is_guessed:
        log.warning(
            f"{source}: no header, so the columns are taken as {', '.join(grid.header).strip(', ')}"
            ". If they are others, set `header`"
        )
    header = list(map(untyped, grid.header))
    return Table(
        source,
        {role: grid.columns[index] for role, index in found.items()},
        {role: header[index] for role, index in found.items()},
        grid.place,
        {name: grid.columns[at] for at, name in enumerate(header) if at not in found.values()},
        reading,
        grid.delimiter,
        grid.is_guessed,
        frozenset(untyped(name) for name in grid.header if name.strip().endswith(":token_seq")),
        names,
        grid.is_reshaped,
        grid.item_numbers,
    )


def frame_column(frame: Any, table: Table, role: str) -> Any:
    """Return a role's column or index in the frame that a table was made of, row for row, if any."""
    if not hasattr(frame, "iloc") or table.is_reshaped:
        return None
    names, levels = ([untyped(str(name)) for name in held] for held in (frame, frame.index.names))
    if (header := table.headers[role]) in names:
        return frame.iloc[:, names.index(header)]
    return frame.index.get_level_values(levels.index(header) if header in levels else 0).to_series()


def shown(line: str) -> str:
    """Return the start of a line, without characters that a terminal would act on."""
    return "".join(
        mark if mark.isprintable() or mark == "\t" else "?" for mark in line.strip()[:500]
    )
