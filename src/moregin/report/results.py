"""One study's evaluations, by model, re-ranker and seed."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from moregin.files.atomic import read_json


class Row(NamedTuple):
    engine: str
    model: str


@dataclass(frozen=True)
class Results:
    name: str
    title: str
    runs: dict[Row, list[dict[str, Any]]]  # an evaluation.json for each seed
    paper: str | None = None
    k: int = 10
    departures: Sequence[str] = ()

    @property
    def rerankers(self) -> list[str]:
        return list(next(iter(self.runs.values()))[0]["rerankers"])

    @property
    def seeds(self) -> list[str]:
        return [run["seed"] for run in next(iter(self.runs.values()))]

    @property
    def engines(self) -> list[str]:
        return list(dict.fromkeys(row.engine for row in self.runs))

    def label(self, row: Row) -> str:
        """The engine is named once for all rows, unless they differ."""
        return row.model if row.engine == self.engines[0] else f"{row.model} ({row.engine})"

    def outcomes(self, row: Row, reranker: str) -> list[dict[str, Any]]:
        return [run["rerankers"][reranker] for run in self.runs[row]]

    def values(self, row: Row, reranker: str, metric: str) -> list[float]:
        return [outcome["metrics"][metric] for outcome in self.outcomes(row, reranker)]

    def mean(self, row: Row, reranker: str, metric: str) -> float:
        return statistics.mean(self.values(row, reranker, metric))

    def spread(self, row: Row, reranker: str, metric: str) -> float | None:
        """The sample standard deviation over seeds, where there are several."""
        values = self.values(row, reranker, metric)
        return statistics.stdev(values) if len(values) > 1 else None

    def shown(self, row: Row, reranker: str, metric: str) -> str:
        spread = round(self.spread(row, reranker, metric) or 0, 4)
        return f"{self.mean(row, reranker, metric):.4f}" + (f" ± {spread:.4f}" if spread else "")

    def method_note(self) -> str:
        seeds = f"Seed {self.seeds[0]}."
        if len(self.seeds) > 1:
            seeds = (
                f"Mean ± standard deviation over {len(self.seeds)} seeds, where that is not 0.0000."
            )
        return f"Engine: {', '.join(self.engines)}. Top-{self.k} lists. {seeds}"


def load_results(headings: Iterable[Mapping[str, Any]], paths: Iterable[str]) -> list[Results]:
    studies = {heading["name"]: Results(**heading, runs={}) for heading in headings}
    for run in map(read_json, paths):
        studies[run["study"]].runs.setdefault(Row(run["engine"], run["model"]), []).append(run)
    return list(studies.values())
