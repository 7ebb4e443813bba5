"""A table as the page shows it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from moregin.report import downloads
from moregin.report.downloads import Download
from moregin.report.results import Results
from moregin.report.text_tables import TextTable


@dataclass(frozen=True)
class Cell:
    """A value, with remarks in small print.

    Attributes:
        look: Classes of the style sheet.
        footnote: The number of one of its table's footnotes.
        brief: LaTeX and Markdown have this in place of remarks that would not fit a page.
    """

    text: str
    remarks: Sequence[str] = ()
    look: str = ""
    footnote: int | None = None
    brief: str = ""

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


def offered(
    results: Results,
    name: str,
    title: str,
    note: str,
    header: list[str],
    rows: Sequence[Sequence[Cell]],
    text_columns: int = 1,
    values: Sequence[Sequence[Any]] = (),
) -> Table:
    """Make a table with downloads. The CSV file holds `values` if given, which start with a header."""
    kept = [row for row in rows if len(row) > 1]
    lines: list[list[str]] = []
    bold = set()
    for row in kept:
        bold |= {(len(lines), at) for at, cell in enumerate(row) if "best" in cell.look.split()}
        remarks = [cell.brief or "; ".join(cell.remarks) for cell in row]
        lines.append([cell.text for cell in row])
        if any(remarks):
            lines.append(remarks)
    whole_title = f"{results.title}: {title}"
    plain = TextTable(
        whole_title, note, header, lines, text_columns, label=results.name, bold=bold, wide=True
    )
    values = values or [[*header, "title"], *([*map(str, row), whole_title] for row in kept)]
    files = downloads.of_table(f"{results.name}-{name}", plain, *values)
    return Table(title, note, header, rows, text_columns, downloads=files)


def from_text(results: Results, table: TextTable) -> Table:
    """Show a table that is also written as a file."""
    title = table.title.removeprefix(f"{results.title}: ")
    rows = [list(map(Cell, row)) for row in table.rows]
    files = downloads.of_table(f"{results.name}-{title}", replace(table, label=results.name))
    return Table(title, table.note, table.header, rows, table.text_columns, downloads=files)
