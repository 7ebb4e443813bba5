"""This module writes tables of text as Markdown, LaTeX and plain text. A cell's text stays text."""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from moregin.files.atomic import PathLike, write_text
from moregin.files.output import write_spreadsheet
from moregin.report import latex_text

MARK = "†"
PAGE_LINES = 50  # LaTeX continues a longer table in further floats.
HEADING_WIDTH = 10  # A longer heading takes several lines, where the format allows that.
# Box 0 holds the table, 2 its caption and 4 its notes. With graphicx, the table shrinks to the
# page's width and to the height that the other two leave, though never below a quarter page.
FIT_TO_PAGE = (
    r"\providecommand{\resizebox}[3]{#3}%",
    r"\dimen4=\dimexpr.97\textheight-\ht2-\ht4\relax",
    r"\ifdim\dimen4<.25\textheight\dimen4=.25\textheight\fi",
    r"\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi",
    r"\ifdim\ht0>\dimen4\sbox0{\resizebox{!}{\dimen4}{\usebox0}}\fi",
    r"\unvbox2\smallskip\usebox0\par\unvbox4",
)

Place = tuple[int, int]


@dataclass(frozen=True)
class TextTable:
    """This is a table whose cells are already text, with its title and notes.

    Attributes:
        text_columns: The columns after these hold numbers.
        footnotes: These are numbered from 1.
        legend: This text stands under the table.
        caption: LaTeX's caption starts with this, or else with the title.
        label: LaTeX's label ends with this, or else with the title.
        bold: These cells, by row and column, are bold.
        marked: These cells end with `MARK`.
        rules_above: A line is drawn above these rows.
        wide: In LaTeX it spans both columns, where the page has two.
    """

    title: str
    note: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    footnotes: Sequence[str] = ()
    legend: str = ""
    caption: str = ""
    label: str = ""
    bold: Collection[Place] = ()
    marked: Collection[Place] = ()
    rules_above: Collection[int] = ()
    wide: bool = False

    def styled_rows(
        self, text: Callable[[str], str], bold: str, mark: str, no_mark: str = ""
    ) -> Iterator[list[str]]:
        """Yield the rows in one format, whose escaping is `text`.

        `bold` has `%s` for the value. `no_mark` keeps the digits of a column with marks in line.
        """
        with_marks = {column for _, column in self.marked}

        def styled(place: Place, cell: str) -> str:
            end = mark if place in self.marked else no_mark * (place[1] in with_marks)
            if place not in self.bold:
                return text(cell) + end
            value, sign, deviation = cell.partition(" ± ")
            return bold % text(value) + text(sign + deviation) + end

        for at, row in enumerate(self.rows):
            yield [styled((at, column), " ".join(cell.split())) for column, cell in enumerate(row)]


def write_markdown(path: PathLike, tables: Sequence[TextTable]) -> None:
    """Write the tables one after another."""
    write_text(path, "\n".join(map(markdown, tables)))


def write_latex(path: PathLike, tables: Sequence[TextTable]) -> None:
    """Write the tables as a file for `\\input`, which needs no package."""
    write_text(path, latex(tables, Path(path).stem))


def markdown(table: TextTable) -> str:
    """Return one table under its title."""

    def text(cell: str) -> str:
        return re.sub(r"[\\`*\[\]<>|&$~]|\b_|_\b", r"\\\g<0>", re.sub(r"\s+", " ", cell))

    rule = ["---"] * table.text_columns + ["---:"] * (len(table.header) - table.text_columns)
    rows = [list(map(text, table.header)), rule, *table.styled_rows(text, "**%s**", MARK)]
    lines = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    notes = "".join(f"{at}. {text(note)}\n" for at, note in enumerate(table.footnotes, 1))
    legend = table.legend and f"{text(table.legend)}\n"
    parts = [f"### {text(table.title)}\n", f"{text(table.note)}\n", lines, notes, legend]
    return "\n".join(filter(None, parts))


def plain(table: TextTable) -> str:
    """Return a table's cells in aligned columns, for a terminal."""
    headings = zip_longest(*(_lines_of(cell)[::-1] for cell in table.header), fillvalue="")
    rows = [*reversed(list(headings)), *table.styled_rows(str, "%s", MARK, " ")]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if at < table.text_columns else cell.rjust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def latex(tables: Sequence[TextTable], name: str, booktabs: bool = False) -> str:
    """Return a float for each table, with the label `tab:NAME:LABEL`. A repeated label is numbered."""
    floats, seen = [], Counter[str]()
    for table in (part for whole in tables for part in _pages(whole)):
        label = re.sub(r"[^\w.:-]+", "-", f"{name}:{table.label or table.title}", flags=re.ASCII)
        seen[label] += 1
        floats.append(_float(table, label + f":{seen[label]}" * (seen[label] > 1), booktabs))
    return "\n".join(floats)


def _pages(table: TextTable) -> Iterator[TextTable]:
    """Cut a table into parts that a page holds legibly. A float cannot break across pages."""
    for start in range(0, len(table.rows) or 1, PAGE_LINES):
        yield replace(
            table,
            caption=(table.caption or table.title) + ", continued" * (start > 0),
            rows=table.rows[start : start + PAGE_LINES],
            bold={(row - start, column) for row, column in table.bold},
            marked={(row - start, column) for row, column in table.marked},
            rules_above={row - start for row in table.rules_above} - {0},
        )


def _float(table: TextTable, label: str, booktabs: bool) -> str:
    text = latex_text.escaped

    def number(cell: str) -> str:
        value, _, spread = cell.partition(" ± ")
        return text(value) + (spread and rf"{{\tiny$\pm${text(spread)}}}")

    def heading(cell: str) -> str:
        lines = [text(line) for line in _lines_of(cell)]
        stacked = r"\begin{tabular}[b]{@{}r@{}}" + r"\\".join(lines) + r"\end{tabular}"
        return stacked if len(lines) > 1 else text(cell)

    top, middle, bottom = (
        (r"\toprule", r"\midrule", r"\bottomrule") if booktabs else [r"\hline"] * 3
    )
    names, numbers = table.header[: table.text_columns], table.header[table.text_columns :]
    cells = table.styled_rows(number, r"\textbf{%s}", r"$^\dagger$", r"\phantom{$^\dagger$}")
    body = [
        f"{middle}\n" * (at in table.rules_above) + " & ".join(row) + r" \\"
        for at, row in enumerate(cells)
    ]
    kind, placement = ("table*", "tp") if table.wide else ("table", "!htbp")
    notes = [*(f"({at}) {note}" for at, note in enumerate(table.footnotes, 1)), table.legend]
    lines = [
        rf"\begin{{{kind}}}[{placement}]",
        r"\setbox2\vbox{",
        rf"\caption{{{text(table.caption or table.title)}. {text(table.note)}}}",
        rf"\label{{tab:{label}}}",
        "}",
        r"\centering\scriptsize\setlength{\tabcolsep}{3pt}",
        r"\sbox0{%",
        rf"\begin{{tabular}}[b]{{{'l' * len(names)}{'r' * len(numbers)}}}",
        top,
        " & ".join([*map(text, names), *map(heading, numbers)]) + r" \\",
        middle,
        *body,
        bottom,
        r"\end{tabular}}%",
        r"\setbox4\vbox{\raggedright",
        *(rf"\smallskip {text(note)}\par" for note in notes if note),
        "}",
        *FIT_TO_PAGE,
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"


def _lines_of(heading: str) -> list[str]:
    """Break a heading between words, but never before its arrow."""
    joined = re.sub(" (?=[↑↓])", "\N{NO-BREAK SPACE}", heading)
    lines = textwrap.wrap(joined, HEADING_WIDTH, break_long_words=False)
    return [" ".join(line.split()) for line in lines]


def write_all_formats(
    paths: Sequence[PathLike],
    tables: Sequence[TextTable],
    header: Sequence[str],
    rows: Sequence[Sequence[Any]],
) -> None:
    """Write tables as Markdown and LaTeX, and their values as CSV. `paths` has the CSV second."""
    write_markdown(paths[0], tables)
    write_spreadsheet(paths[1], header, rows)
    write_latex(paths[2], tables)
