"""The layout of a paper's tables: methods down the side, and each dataset's columns in turn."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any, NamedTuple

from moregin.files.output import spreadsheet_text, with_note
from moregin.report.results import MISSING, ORIGINS, Results
from moregin.report.text_tables import TextTable, latex, markdown
from moregin.report.wording import listed

PREAMBLE = "% With booktabs, this has finer rules. With graphicx, it shrinks to fit the page.\n"
EVERY_MODEL = "Any"

# An engine, a model, a re-ranker, and perhaps more. Without a model, it holds for every one.
Line = tuple[str, ...]


class Entry(NamedTuple):
    """A cell's text, whether it is bold, and the marks after it."""

    text: str
    best: bool = False
    marks: str = ""


class Part(NamedTuple):
    """One dataset's part of a table.

    Attributes:
        lines: An entry under each of the `headings`.
        sentences: What the caption says of it.
        records: Its rows of the CSV file.
    """

    results: Results
    headings: Sequence[str]
    lines: Mapping[Line, Sequence[Entry]]
    sentences: Sequence[str]
    records: Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class SideBySide:
    """A table of one dataset or several.

    Attributes:
        title: The datasets' titles follow it.
        keys: The headings of the columns that say what a line is. An empty one is left out.
        columns: Those of the CSV file, between the dataset's name and its title.
        note: What the caption says of the whole table.
        no_reranker: What a line of the model itself has in a re-ranker's place.
    """

    title: str
    keys: Sequence[str]
    parts: Sequence[Part]
    columns: Sequence[str]
    note: str = ""
    legend: str = ""
    no_reranker: str = ""

    def texts(self, label: str) -> dict[str, str]:
        """Return the table by the ending of each format. LaTeX's label is `tab:LABEL`."""
        table = self.text_table()
        rows = (
            [part.results.name, *map(record.get, self.columns), part.results.title]
            for part in self.parts
            for record in part.records
        )
        header = ["dataset", *self.columns, "title"]
        return {
            ".tex": PREAMBLE + latex([table], label, booktabs=True),
            ".md": markdown(table),
            ".csv": spreadsheet_text(*with_note(header, rows, table.all_notes)),
        }

    def text_table(self) -> TextTable:
        """Lay the parts beside one another, with a dash where a dataset lacks a line."""
        lines, titles = self._lines(), [part.results.title for part in self.parts]
        names = [
            (self._model(line, lines), line[2] or self.no_reranker, *line[3:]) for line in lines
        ]
        used = [not names or any(name[at] for name in names) for at in range(len(self.keys))]
        keys, *names = (tuple(compress(name, used)) for name in (self.keys, *names))
        rows, entries = [], {}
        for at, (line, name) in enumerate(zip(lines, names, strict=True)):
            above = names[at - 1] if at else ()
            row = ["" if name[:n] == above[:n] else text for n, text in enumerate(name, 1)]
            for part in self.parts:
                for entry in part.lines.get(line, [Entry(MISSING)] * len(part.headings)):
                    entries[at, len(row)] = entry
                    row.append(entry.text)
            rows.append(row)
        firsts = {at for at, row in enumerate(rows) if row[0]}
        spans = [(part.results.title, len(part.headings)) for part in self.parts]
        return TextTable(
            f"{self.title} on {listed(titles)}",
            self._caption(),
            [*keys, *(heading for part in self.parts for heading in part.headings)],
            rows,
            text_columns=len(keys),
            legend=self.legend,
            label="",
            bold={place for place, entry in entries.items() if entry.best},
            marks={place: entry.marks for place, entry in entries.items() if entry.marks},
            rules_above=firsts - {0} if len(firsts) < len(rows) else (),
            spans=spans if len(spans) > 1 else (),
            wide=True,
            continues_sideways=True,
        )

    def _lines(self) -> list[Line]:
        """Gather the lines by model and then by re-ranker, in the order that the config gives."""
        lines = list(dict.fromkeys(line for part in self.parts for line in part.lines))

        def ranks(key: str, found: Iterable[str]) -> dict[str, int]:
            chosen = (part.results.layout.get(key, ()) for part in self.parts)
            return {name: at for at, name in enumerate(dict.fromkeys(chain(*chosen, found)))}

        models = ranks("models", (line[1] for line in lines)) | {"": math.inf}
        rerankers = ranks("rerankers", (line[2] for line in lines)) | {"": -1}
        alike = {start: at for at, start in enumerate(dict.fromkeys(line[:4] for line in lines))}
        return sorted(
            lines, key=lambda line: (models[line[1]], line[0], rerankers[line[2]], alike[line[:4]])
        )

    def _model(self, line: Line, lines: Sequence[Line]) -> str:
        engine, model = line[:2]
        twice = any(other[1] == model and other[0] != engine for other in lines)
        return f"{model} ({ORIGINS[engine]})" if twice else model or EVERY_MODEL

    def _caption(self) -> str:
        """Say once what holds for all datasets, and then what holds for each."""
        said = [list(dict.fromkeys(filter(None, part.sentences))) for part in self.parts]
        shared = [text for text in said[0] if all(text in texts for texts in said)]
        others = [
            f"On {part.results.title}: {' '.join(own)}"
            for part, texts in zip(self.parts, said, strict=True)
            if (own := [text for text in texts if text not in shared])
        ]
        return " ".join(filter(None, [*shared, self.note, *others]))
