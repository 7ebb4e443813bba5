"""This module loads an experiment's results, as one long table with a row for each value."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from moregin.files.atomic import read_json


class Row(NamedTuple):
    """A row of a table is one model on one engine."""

    engine: str
    model: str


class Record(NamedTuple):
    """A record is one row of the long table, which is also written as metrics.csv."""

    dataset: str
    engine: str
    model: str
    reranker: str
    seed: str
    metric: str
    value: float


@dataclass(frozen=True)
class Comparison:
    """This sets one of our cells beside a published value. `cause` explains a difference."""

    printed: float
    difference: float
    verdict: str
    cause: str = ""


@dataclass(frozen=True)
class Results:
    """These are the results of one experiment.

    Attributes:
        table: This is the long table, from which every value is taken.
        metrics: Each metric has a `file`, a `title`, a `label`, and which way is `better`.
        left_out: These metrics were not measured, for want of a column of the items.
        accuracy: This metric and `calibration` are the axes of the trade-off figure.
        pairs: These re-rankers are compared by paired tests.
        details: Each row has an evaluation.json for every seed, with its notes and facts.
        paper: The `paper` package reads this, and fills in `comparisons` and `caveat`.
        comparisons: These are keyed by row, re-ranker and metric.
        caveat: Every table repeats this.
    """

    name: str
    title: str
    table: Sequence[Record]
    metrics: Mapping[str, Mapping[str, Any]]
    left_out: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    k: int = 10
    accuracy: str = ""
    calibration: str = ""
    pairs: Sequence[Sequence[str]] = ()
    details: Mapping[Row, list[dict[str, Any]]] = field(default_factory=dict)
    paper: Mapping[str, Any] = field(default_factory=dict)
    comparisons: Mapping[tuple[Row, str, str], Comparison] = field(default_factory=dict)
    caveat: str = ""

    @cached_property
    def rows(self) -> list[Row]:
        """These are the rows, in the order of the config."""
        return list(dict.fromkeys(Row(record.engine, record.model) for record in self.table))

    @cached_property
    def rerankers(self) -> list[str]:
        """These are the columns."""
        return list(dict.fromkeys(record.reranker for record in self.table))

    @cached_property
    def seeds(self) -> list[str]:
        """These are the seeds, of which the first is used where only one can be shown."""
        return list(dict.fromkeys(record.seed for record in self.table))

    @cached_property
    def _by_cell(self) -> dict[tuple[Row, str, str], list[float]]:
        cells: dict[tuple[Row, str, str], list[float]] = {}
        for _, engine, model, reranker, _, metric, value in self.table:
            cells.setdefault((Row(engine, model), reranker, metric), []).append(value)
        return cells

    def label(self, row: Row) -> str:
        """Name a row by its model, and by its engine too if that is not the first row's."""
        return row.model if row.engine == self.rows[0].engine else f"{row.model} ({row.engine})"

    def table_title(self, metric: str) -> str:
        """Return a metric's title, with which way is better."""
        title, better = self.metrics[metric]["title"], self.metrics[metric]["better"]
        return f"{title} ({better} is better)" if better else title

    def outcomes(self, row: Row, reranker: str) -> list[dict[str, Any]]:
        """Return a re-ranker's `disparities`, `user_groups`, `facts` and `notes` at each seed."""
        return [run["rerankers"][reranker] for run in self.details[row]]

    def values(self, row: Row, reranker: str, metric: str) -> list[float]:
        """Return a cell's value at each seed."""
        return self._by_cell[row, reranker, metric]

    def mean(self, row: Row, reranker: str, metric: str) -> float:
        """Return a cell's mean over seeds."""
        return statistics.mean(self.values(row, reranker, metric))

    def spread(self, row: Row, reranker: str, metric: str) -> float | None:
        """Return a cell's sample standard deviation over seeds, where there are several."""
        values = self.values(row, reranker, metric)
        return statistics.stdev(values) if len(values) > 1 else None

    def shown(self, row: Row, reranker: str, metric: str) -> str:
        """Return a cell as tables print it."""
        spread = round(self.spread(row, reranker, metric) or 0, 4)
        return f"{self.mean(row, reranker, metric):.4f}" + (f" ± {spread:.4f}" if spread else "")

    def causes(self, metric: str | None = None) -> list[str]:
        """List the distinct causes of the differences from published values, in one table or all."""
        own = (one.cause for key, one in self.comparisons.items() if metric in (None, key[2]))
        return list(dict.fromkeys(filter(None, own)))

    def method_note(self) -> str:
        """Say how the cells were made."""
        seeds = f"Seed {self.seeds[0]}."
        if len(self.seeds) > 1:
            seeds = (
                f"Mean ± standard deviation over {len(self.seeds)} seeds, where that is not 0.0000."
            )
        engines = dict.fromkeys(row.engine for row in self.rows)
        return f"Engine: {', '.join(engines)}. Top-{self.k} lists. {seeds}"


def load_results(headings: Iterable[Mapping[str, Any]], paths: Iterable[str]) -> list[Results]:
    """Gather evaluation.json files into the results of the experiments that `headings` describe."""
    runs, loaded = [read_json(path) for path in paths], []
    for heading in headings:
        details: dict[Row, list[dict[str, Any]]] = {}
        for run in runs:
            if run["experiment"] == heading["name"]:
                details.setdefault(Row(run["engine"], run["model"]), []).append(run)
        table = [
            Record(heading["name"], *row, reranker, run["seed"], metric, value)
            for row, by_seed in details.items()
            for reranker in by_seed[0]["rerankers"]
            for run in by_seed
            for metric, value in run["rerankers"][reranker]["metrics"].items()
        ]
        measured, wanted = {record.metric for record in table}, heading["metrics"].items()
        own = {
            "metrics": {name: about for name, about in wanted if name in measured},
            "left_out": {name: about for name, about in wanted if name not in measured},
        }
        loaded.append(Results(**{**heading, **own}, table=table, details=details))
    return loaded
