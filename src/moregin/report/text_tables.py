"""This module writes tables of text as Markdown and LaTeX. Whatever a cell holds stays text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from moregin.files.atomic import PathLike, write_text
from moregin.files.output import write_spreadsheet

LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "Δ": r"$\Delta$",
    "±": r"$\pm$",
}


@dataclass(frozen=True)
class TextTable:
    """This is a table whose cells are already text, with its title and notes."""

    title: str
    note: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # the others hold numbers
    footnotes: Sequence[str] = ()  # numbered from 1


def write_markdown(path: PathLike, tables: Sequence[TextTable]) -> None:
    """Write the tables one after another."""
    write_text(path, "\n".join(map(markdown, tables)))


def write_latex(path: PathLike, tables: Sequence[TextTable]) -> None:
    """Write the tables as a file for `\\input`, which needs no package."""
    write_text(path, "\n".join(map(_latex, tables)))


def markdown(table: TextTable) -> str:
    """Return one table under its title."""

    def text(cell: str) -> str:
        return re.sub(r"[\\`*\[\]<>|&$~]|\b_|_\b", r"\\\g<0>", " ".join(cell.split()))

    rule = ["---"] * table.text_columns + ["---:"] * (len(table.header) - table.text_columns)
    header, *rows = ([text(cell) for cell in row] for row in (table.header, *table.rows))
    lines = "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))
    notes = "".join(f"{at}. {text(note)}\n" for at, note in enumerate(table.footnotes, 1))
    return f"### {text(table.title)}\n\n{text(table.note)}\n\n{lines}" + (notes and f"\n{notes}")


def _latex(table: TextTable) -> str:
    def text(cell: str) -> str:
        return "".join(LATEX.get(char, char) for char in " ".join(cell.split()))

    def line(row: list[str]) -> str:
        return " & ".join(map(text, row)) + r" \\"

    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    title = re.sub(r"Table \d\. ", "", table.title)  # LaTeX does the numbering
    lines = [
        r"\begin{table}[!htbp]",
        r"\centering\scriptsize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{text(title)}. {text(table.note)}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\hline",
        line(table.header),
        r"\hline",
        *map(line, table.rows),
        r"\hline",
        r"\end{tabular}",
        *(rf"\par\raggedright ({at}) {text(note)}" for at, note in enumerate(table.footnotes, 1)),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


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
