"""Tables of text, as Markdown and LaTeX. Whatever a cell holds stays text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from moregin.files.atomic import PathLike, write_text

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
class Sheet:
    title: str
    note: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # the others hold numbers
    last_apart: bool = False  # a rule before the last column


def write_markdown(path: PathLike, sheets: Sequence[Sheet]) -> None:
    write_text(path, "\n".join(map(markdown, sheets)))


def write_latex(path: PathLike, sheets: Sequence[Sheet]) -> None:
    """To be `\\input`; it needs no package."""
    write_text(path, "\n".join(map(_latex, sheets)))


def markdown(sheet: Sheet) -> str:
    def text(cell: str) -> str:
        return re.sub(r"[\\`*\[\]<>|&$~]|\b_|_\b", r"\\\g<0>", " ".join(cell.split()))

    rule = ["---"] * sheet.text_columns + ["---:"] * (len(sheet.header) - sheet.text_columns)
    header, *rows = ([text(cell) for cell in row] for row in (sheet.header, *sheet.rows))
    lines = "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))
    return f"### {text(sheet.title)}\n\n{text(sheet.note)}\n\n{lines}"


def _latex(sheet: Sheet) -> str:
    def text(cell: str) -> str:
        return "".join(LATEX.get(char, char) for char in " ".join(cell.split()))

    def line(row: list[str]) -> str:
        return " & ".join(map(text, row)) + r" \\"

    columns = "l" * sheet.text_columns + "r" * (len(sheet.header) - sheet.text_columns)
    if sheet.last_apart:
        columns = f"{columns[:-1]}|{columns[-1]}"
    title = re.sub(r"Table \d\. ", "", sheet.title)  # LaTeX does the numbering
    lines = [
        r"\begin{table}[!htbp]",
        r"\centering\scriptsize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{text(title)}. {text(sheet.note)}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\hline",
        line(sheet.header),
        r"\hline",
        *map(line, sheet.rows),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
