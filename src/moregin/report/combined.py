"""This module lays out a dataset's combined table: every model, re-ranker and metric, for a paper."""

import itertools
import math
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from moregin.files.output import write_spreadsheet
from moregin.metrics.significance import LEVEL
from moregin.report.results import Results, Row
from moregin.report.tables import ORIGINS
from moregin.report.text_tables import MARK, PAGE_LINES, TextTable, latex, markdown, plain
from moregin.report.wording import capitalized

FORMATS = ("tex", "md", "csv")
ARROWS = {"higher": " ↑", "lower": " ↓", None: ""}
# A page holds this much legibly. LaTeX continues a larger table in further floats.
PAGE_METRICS, PAGE_METRICS_WITH_DEVIATIONS = 12, 8
HEADLINE_LINES = 30
PREAMBLE = "% This needs \\usepackage{booktabs}. With graphicx too, it shrinks to fit the page.\n"

T = TypeVar("T")
Tests = Sequence[Mapping[str, Any]]
Cell = tuple[Row, str, str]


def combined_table(results: Results, tests: Tests, form: str) -> str:
    """Return the text of results/tables/combined/DATASET.FORM, for one of `FORMATS`.

    `tests` are the paired tests of significance.json. Those of other datasets are ignored.
    """
    table = Combined(results, tests)
    return {"tex": table.latex, "md": table.markdown, "csv": table.csv}[form]()


class Combined:
    """This is one dataset's table, with a line for each model and re-ranker."""

    def __init__(self, results: Results, tests: Tests) -> None:
        self._results, self._metrics = results, list(results.metrics)
        self._baseline = _baseline_of(results)
        self._family = [test for test in tests if test["dataset"] == results.name]
        self._p = {
            (Row(test["engine"], test["model"]), test["reranker"], test["metric"]): test["p_holm"]
            for test in self._family
            if test["against"] == self._baseline
        }
        self._best = set(self._best_cells())

    def latex(self) -> str:
        """Return the table as one float, or as several if a page cannot hold it."""
        results = self._results
        cells = itertools.product(results.rows, results.rerankers, self._metrics)
        deviations = any("±" in results.shown(*cell) for cell in cells)
        parts = itertools.product(
            _even_parts(results.rows, PAGE_LINES // len(results.rerankers)),
            _even_parts(
                self._metrics, PAGE_METRICS_WITH_DEVIATIONS if deviations else PAGE_METRICS
            ),
        )
        tables = [self._part(*part, continued=at > 0) for at, part in enumerate(parts)]
        return PREAMBLE + latex(tables, "combined", booktabs=True)

    def markdown(self) -> str:
        """Return the whole table."""
        return markdown(self._part(self._results.rows, self._metrics))

    def csv(self) -> str:
        """Return each mean in full, and then each standard deviation and corrected p-value."""
        results = self._results
        header = ["dataset", "engine", "model", "reranker", *self._metrics]
        header += [f"{metric}:{what}" for what in ("sd", "p_holm") for metric in self._metrics]
        lines = []
        for row, reranker in self._lines(results.rows):
            cells = [(row, reranker, metric) for metric in self._metrics]
            means = [results.mean(*cell) if results.values(*cell) else None for cell in cells]
            others = [*(results.spread(*cell) for cell in cells), *map(self._p.get, cells)]
            lines.append([results.name, *row, reranker, *means, *others, results.title])
        with tempfile.TemporaryDirectory() as folder:
            write_spreadsheet(file := Path(folder, "table.csv"), [*header, "title"], lines)
            return file.read_bytes().decode()

    def headline(self) -> str:
        """Return as much of the table as suits a terminal, and say what is left out."""
        results = self._results
        rows = results.rows[: max(HEADLINE_LINES // len(results.rerankers), 1)]
        metrics = self._metrics[:PAGE_METRICS_WITH_DEVIATIONS]
        lines = [plain(self._part(rows, metrics)), self._test_note(metrics)]
        if left_out := [
            *map(results.label, results.rows[len(rows) :]),
            *self._metrics[len(metrics) :],
        ]:
            lines.append(f"Not shown here: {', '.join(left_out)}")
        title = f"{results.title}. " * (results.subject != results.title)
        return "\n".join([title + results.method_note(metrics), "", *lines])

    def _part(
        self, rows: Sequence[Row], metrics: Sequence[str], continued: bool = False
    ) -> TextTable:
        results, lines = self._results, self._lines(rows)
        firsts = {at for at, (row, _) in enumerate(lines) if not at or row != lines[at - 1][0]}
        cells = {
            (at, column): (*line, metric)
            for at, line in enumerate(lines)
            for column, metric in enumerate(metrics, 2)
        }
        headings = [
            about["label"] + ARROWS[about["better"]]
            for about in (results.metrics[metric] for metric in metrics)
        ]
        subject = f" on {results.title}"
        if subject in results.lists_note():
            subject = " of each model and re-ranker"
        return TextTable(
            f"Results{subject}" + ", continued" * continued,
            " ".join([results.method_note(metrics), self._key(), self._test_note(metrics)]),
            ["Model", "Re-ranker", *headings],
            [
                [self._name(row) if at in firsts else "", reranker]
                + [results.shown(row, reranker, metric) for metric in metrics]
                for at, (row, reranker) in enumerate(lines)
            ],
            text_columns=2,
            legend=self._legend(metrics),
            label=results.name,
            bold={place for place, cell in cells.items() if cell in self._best},
            marked={place for place, cell in cells.items() if self._p.get(cell, 1) < LEVEL},
            rules_above=firsts - {0} if len(results.rerankers) > 1 else (),
            wide=True,
        )

    def _lines(self, rows: Sequence[Row]) -> list[tuple[Row, str]]:
        """Return each model with each re-ranker that has lists for it."""
        results = self._results
        return [
            line
            for line in itertools.product(rows, results.rerankers)
            if any(results.values(*line, metric) for metric in self._metrics)
        ]

    def _name(self, row: Row) -> str:
        twice = sum(other.model == row.model for other in self._results.rows) > 1
        return f"{row.model} ({ORIGINS[row.engine]})" if twice else row.model

    def _best_cells(self) -> Iterator[Cell]:
        """Compare the printed means of each model's re-rankers, or if there is one, of the models."""
        results = self._results
        groups = [[row] for row in results.rows] if len(results.rerankers) > 1 else [results.rows]
        for rows, metric in itertools.product(groups, self._metrics):
            cells = [
                (*line, metric) for line in self._lines(rows) if not results.unlike_users(*line)
            ]
            yield from results.best_of(metric, {cell: results.mean(*cell) for cell in cells})

    def _key(self) -> str:
        among = " for each model" if len(self._results.rerankers) > 1 else ""
        return f"Arrows show which way is better, and the best value{among} is bold."

    def _legend(self, metrics: Sequence[str]) -> str:
        """Define the baseline and the metrics, so that the table needs no other text."""
        results = self._results
        terms = {results.baseline: results.meanings.get(results.baseline)}
        terms |= {
            about["label"]: about.get("meaning")
            for about in map(results.metrics.__getitem__, metrics)
        }
        return " ".join(f"{capitalized(term)}: {text}" for term, text in terms.items() if text)

    def _test_note(self, metrics: Sequence[str]) -> str:
        tested = {metric for *_, metric in self._p}
        if tested.isdisjoint(metrics):
            return "No difference is tested for significance."
        values = "users' means over seeds" if len(self._results.seeds) > 1 else "users"
        note = (
            f"{MARK} marks a difference from the baseline {self._baseline} at p < {LEVEL}, by a two-sided paired "
            f"t-test over {values}, with Holm's correction for {len(self._family):,} tests."
        )
        if untested := [
            self._results.metrics[one]["label"] for one in metrics if one not in tested
        ]:
            note += f" Not tested, for want of a value for each user: {', '.join(untested)}."
        return note


def _baseline_of(results: Results) -> str | None:
    """Return the re-ranker that every other is tested against, if there is one."""
    for name in results.rerankers:
        if {one for one, other in results.pairs if other == name} >= {*results.rerankers} - {name}:
            return name
    return None


def _even_parts(whole: Sequence[T], most: int) -> list[Sequence[T]]:
    """Cut a sequence into the fewest parts of at most this length, and of about the same."""
    size = math.ceil(len(whole) / math.ceil(len(whole) / max(most, 1)))
    return [whole[start : start + size] for start in range(0, len(whole), size)]
