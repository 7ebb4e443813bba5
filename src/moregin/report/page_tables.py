"""A table as the page shows it, and as it is downloaded."""

import sys
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

from moregin.report import downloads
from moregin.report.downloads import Download
from moregin.report.results import PLUS_MINUS, Results, Row
from moregin.report.text_tables import TextTable


@dataclass(frozen=True)
class Cell:
    """A value, with remarks in small print.

    Attributes:
        look: Classes of the style sheet.
        footnote: The number of one of its table's footnotes.
    """

    text: str
    remarks: Sequence[str] = ()
    look: str = ""
    footnote: int | None = None

    def __str__(self) -> str:
        return self.text + (f" ({'; '.join(self.remarks)})" if self.remarks else "")


@dataclass(frozen=True)
class Table:
    """A table of the page. A row of one cell is a heading over the rows that follow."""

    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    text_columns: int = 1
    footnotes: Sequence[str] = ()
    downloads: Sequence[Download] = ()

    def as_text(self, results: Results, width: int = sys.maxsize) -> TextTable:
        """Lay it out with a cell's remarks on the lines under it, which wrap at this width."""
        lines: list[list[str]] = []
        bold, starts = set(), set()
        for row in (row for row in self.rows if len(row) > 1):
            bold |= {(len(lines), at) for at, cell in enumerate(row) if "best" in cell.look.split()}
            starts.add(len(lines))
            stacks = (
                [cell.text, *(line for text in cell.remarks for line in textwrap.wrap(text, width))]
                for cell in row
            )
            lines += map(list, zip_longest(*stacks, fillvalue=""))
        return TextTable(
            f"{results.title}: {self.title}",
            self.note,
            list(self.header),
            lines,
            self.text_columns,
            label=results.name,
            bold=bold,
            rules_above=starts - {0} if len(starts) < len(lines) else (),
            wide=True,
        )


def offered(
    results: Results,
    name: str,
    table: Table,
    of_rows: Collection[Row] = (),
    values: Sequence[Sequence[Any]] = (),
) -> Table:
    """Complete a table's note with what limits the meaning of its models, and add its downloads.

    The table is `of_rows`, or else of all. Its CSV file holds `values` if given, header first.
    """
    has_spread = any(" ± " in cell.text for row in table.rows for cell in row)
    sentences = [table.note, has_spread and PLUS_MINUS, *results.reservations(of_rows)]
    table = replace(table, note=" ".join(text for text in sentences if text))
    values = values or [table.header, *([*map(str, row)] for row in table.rows if len(row) > 1)]
    files = downloads.of_table(f"{results.name}-{name}", table.as_text(results), values)
    return replace(table, downloads=files)


def from_text(table: TextTable, files: Sequence[Download]) -> Table:
    """Show a table that is also written as these files."""

    def cell(place: tuple[int, int], text: str) -> Cell:
        value, sign, spread = text.partition(" ± ")
        marked = value + table.marks.get(place, "") + sign + spread
        return Cell(marked, look="best" if place in table.bold else "")

    rows = [
        [cell((line, column), text) for column, text in enumerate(row)]
        for line, row in enumerate(table.rows)
    ]
    return Table(
        table.title, table.all_notes, table.header, rows, table.text_columns, downloads=files
    )
