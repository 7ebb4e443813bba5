"""Tables of text as Markdown, LaTeX and plain text. A cell's text stays text."""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, pairwise, product, zip_longest
from pathlib import Path
from typing import Any

from moregin.files.atomic import PathLike, write_text
from moregin.files.output import write_spreadsheet
from moregin.report import latex_text

PAGE_LINES = 50  # LaTeX continues a longer table in further floats.
PAGE_COLUMNS, PAGE_COLUMNS_WITH_DEVIATIONS = 12, 8
# Longer text takes several lines, where the format allows that.
HEADING_WIDTH, SPAN_WIDTH, CELL_WIDTH = 10, 24, 40
LINE_WIDTH = 118  # in a terminal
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
PLAIN_RULES = (
    r"\ifdefined\toprule\else\let\toprule\hline\let\midrule\hline\let\bottomrule\hline",
    r"\def\cmidrule(#1){\cline}\fi",
)

Place = tuple[int, int]


@dataclass(frozen=True)
class TextTable:
    """A table whose cells are already text, with its title and notes.

    Attributes:
        text_columns: The columns after these hold numbers.
        footnotes: Numbered from 1.
        legend: Text that stands under the table.
        caption: LaTeX's caption starts with this, or else with the title.
        label: LaTeX's label ends with this, or else with the title.
        marks: What follows a cell's text, by row and column.
        spans: The headings above the columns of numbers, each with how many it covers.
        wide: In LaTeX it spans both columns, where the page has two.
        continues_sideways: In LaTeX, the columns that a page cannot hold go into further floats.
    """

    title: str
    note: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    footnotes: Sequence[str] = ()
    legend: str = ""
    caption: str = ""
    label: str | None = None
    bold: Collection[Place] = ()
    marks: Mapping[Place, str] = field(default_factory=dict)
    rules_above: Collection[int] = ()
    spans: Sequence[tuple[str, int]] = ()
    wide: bool = False
    continues_sideways: bool = False

    @property
    def all_notes(self) -> str:
        """The note, the footnotes and the legend as one text."""
        footnotes = (f"({at}) {note}" for at, note in enumerate(self.footnotes, 1))
        return " ".join(filter(None, [self.note, *footnotes, self.legend]))

    def styled_rows(
        self, text: Callable[[str], str], bold: str, marked: Callable[[str, str], str]
    ) -> Iterator[list[str]]:
        """Yield the rows in one format, whose escaping is `text`.

        `bold` has `%s` for the value. `marked` sets a cell's marks in the room of the longest in
        its column, to keep the digits in line.
        """
        longest = {
            column: marks
            for (_, column), marks in sorted(self.marks.items(), key=lambda pair: len(pair[1]))
        }

        def styled(place: Place, cell: str) -> str:
            end = (
                marked(self.marks.get(place, ""), longest[place[1]]) if place[1] in longest else ""
            )
            if place not in self.bold:
                return text(cell) + end
            value, sign, deviation = cell.partition(" ± ")
            return bold % text(value) + text(sign + deviation) + end

        for at, row in enumerate(self.rows):
            yield [styled((at, column), " ".join(cell.split())) for column, cell in enumerate(row)]


def markdown(table: TextTable) -> str:
    """Return one table under its title."""

    def text(cell: str) -> str:
        return re.sub(r"[\\`*\[\]<>|&$~]|\b_|_\b", r"\\\g<0>", re.sub(r"\s+", " ", cell))

    rule = ["---"] * table.text_columns + ["---:"] * (len(table.header) - table.text_columns)
    above = [""] * table.text_columns
    above += [cell for title, width in table.spans for cell in [title, *[""] * width][:width]]
    first, *more = (
        list(map(text, row)) for row in ([above] if table.spans else []) + [table.header]
    )
    rows = [first, rule, *more, *table.styled_rows(text, "**%s**", lambda marks, _: text(marks))]
    lines = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    notes = "".join(f"{at}. {text(note)}\n" for at, note in enumerate(table.footnotes, 1))
    legend = table.legend and f"{text(table.legend)}\n"
    parts = [f"### {text(table.title)}\n", f"{text(table.note)}\n", lines, notes, legend]
    return "\n".join(filter(None, parts))


def plain(table: TextTable, heading_width: int = HEADING_WIDTH) -> str:
    """Return a table's cells in aligned columns, for a terminal."""
    wrapped = (_wrapped(cell, heading_width)[::-1] for cell in table.header)
    headings = zip_longest(*wrapped, fillvalue="")
    rows = [*reversed(list(headings)), *table.styled_rows(str, "%s", _padded)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if at < table.text_columns else cell.rjust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def _padded(marks: str, longest: str) -> str:
    return marks.ljust(len(longest))


def latex(tables: Sequence[TextTable], name: str, booktabs: bool = False) -> str:
    """Return a float for each table, with the label `tab:NAME:LABEL`. A repeated label is numbered."""
    floats, seen = [], Counter[str]()
    for table in (part for whole in tables for part in _pages(whole)):
        ending = table.title if table.label is None else table.label
        label = re.sub(r"[^\w.:-]+", "-", f"{name}:{ending}" if ending else name, flags=re.ASCII)
        seen[label] += 1
        numbered = f"{label}:{seen[label]}" if seen[label] > 1 else label
        floats.append(_float(table, numbered, booktabs))
    return "\n".join(floats)


def _pages(table: TextTable) -> Iterator[TextTable]:
    """Cut a table into parts that a page holds legibly. A float cannot break across pages."""
    keys = list(range(table.text_columns))
    for at, (rows, groups) in enumerate(product(_row_parts(table), _column_parts(table))):
        columns = [*keys, *chain(*groups)]
        moved = {
            (row, column): (row - rows.start, across)
            for row in rows
            for across, column in enumerate(columns)
        }
        spans = zip(table.spans, groups, strict=False)
        yield replace(
            table,
            caption=(table.caption or table.title) + (", continued" if at else ""),
            header=[table.header[column] for column in columns],
            rows=[[table.rows[row][column] for column in columns] for row in rows],
            bold={moved[place] for place in table.bold if place in moved},
            marks={moved[place]: marks for place, marks in table.marks.items() if place in moved},
            rules_above={row - rows.start for row in table.rules_above} - {0},
            spans=[(title, len(group)) for (title, _), group in spans if group],
        )


def _row_parts(table: TextTable) -> Iterator[range]:
    """Cut at a rule where there is one, so that a model's rows stay together."""
    start = 0
    while (limit := start + PAGE_LINES) < len(table.rows):
        stop = max((row for row in table.rules_above if start < row <= limit), default=limit)
        yield range(start, stop)
        start = stop
    yield range(start, len(table.rows))


def _column_parts(table: TextTable) -> Iterator[list[range]]:
    """Yield each part's columns under each span, so that the spans stay side by side."""
    widths = [width for _, width in table.spans] or [len(table.header) - table.text_columns]
    edges = accumulate(widths, initial=table.text_columns)
    groups, size = [range(*ends) for ends in pairwise(edges)], max(*widths, 1)
    if table.continues_sideways:
        deviations = any(" ± " in cell for row in table.rows for cell in row)
        most = (PAGE_COLUMNS_WITH_DEVIATIONS if deviations else PAGE_COLUMNS) // len(groups)
        size = math.ceil(size / math.ceil(size / max(most, 1)))
    for start in range(0, max(*widths, 1), size):
        yield [group[start : start + size] for group in groups]


def _float(table: TextTable, label: str, booktabs: bool) -> str:
    text = latex_text.escaped

    def number(cell: str) -> str:
        value, _, spread = cell.partition(" ± ")
        return stacked(value, CELL_WIDTH, "t", "l") + (spread and rf"{{\tiny$\pm${text(spread)}}}")

    def stacked(cell: str, width: int, edge: str, side: str) -> str:
        if len(lines := _wrapped(cell, width)) < 2:
            return text(cell)
        body = r"\\".join(map(text, lines))
        return rf"\begin{{tabular}}[{edge}]{{@{{}}{side}@{{}}}}{body}\end{{tabular}}"

    def marked(marks: str, longest: str) -> str:
        return (
            rf"\rlap{{{text(marks)}}}\phantom{{{text(longest)}}}"
            if marks
            else rf"\phantom{{{text(longest)}}}"
        )

    top, middle, bottom = (
        (r"\toprule", r"\midrule", r"\bottomrule") if booktabs else [r"\hline"] * 3
    )
    names, numbers = table.header[: table.text_columns], table.header[table.text_columns :]
    cells = table.styled_rows(number, r"\textbf{%s}", marked)
    above, rules, start = [""] * len(names), "", len(names) + 1
    for title, width in table.spans:
        title = stacked(title, max(SPAN_WIDTH, HEADING_WIDTH * width), "b", "c")
        end = start + width
        gap, trim = (r"@{\qquad}", "r{1.5em}") if end <= len(table.header) else ("", "")
        above.append(rf"\multicolumn{{{width}}}{{{'c' if width > 1 else 'r'}{gap}}}{{{title}}}")
        rules += rf"\cmidrule({trim}){{{start}-{end - 1}}}"
        start = end
    aligned = r"@{\qquad}".join("r" * width for _, width in table.spans) or "r" * len(numbers)
    headings = [*map(text, names), *(stacked(cell, HEADING_WIDTH, "b", "r") for cell in numbers)]
    body = [
        (f"{middle}\n" if at in table.rules_above else "") + " & ".join(row) + r" \\"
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
        *(PLAIN_RULES if booktabs else ()),
        r"\sbox0{%",
        rf"\begin{{tabular}}[b]{{{'l' * len(names)}{aligned}}}",
        top,
        *([" & ".join(above) + r" \\", rules] if table.spans else []),
        " & ".join(headings) + r" \\",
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


def _wrapped(heading: str, width: int = HEADING_WIDTH) -> list[str]:
    """Break a heading between words, but never before its arrow."""
    joined = re.sub(" (?=[↑↓])", "\N{NO-BREAK SPACE}", heading)
    lines = textwrap.wrap(joined, width, break_long_words=False)
    return [" ".join(line.split()) for line in lines]


def write_all_formats(
    paths: Sequence[PathLike],
    tables: Sequence[TextTable],
    header: Sequence[str],
    rows: Sequence[Sequence[Any]],
    for_latex: Sequence[TextTable] | None = None,
) -> None:
    """Write tables as Markdown, their values as CSV, and LaTeX that needs no package."""
    md, csv, tex = paths
    write_text(md, "\n".join(map(markdown, tables)))
    write_spreadsheet(csv, header, rows)
    write_text(tex, latex(tables if for_latex is None else for_latex, Path(tex).stem))
