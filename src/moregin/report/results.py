"""This module loads an experiment's results, as one long table with a row for each value."""

import math
import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from moregin.files.atomic import read_json
from moregin.report.wording import counted, listed

MISSING = "–"
SIGNS = {"higher": 1, "lower": -1, None: 0}
ENGINES = {
    "builtin": "trained by moregin",
    "elliot": "trained by Elliot",
    "external": "from a file",
}

T = TypeVar("T")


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
        metrics: Each metric has a `file`, a `title`, a `label`, which way is `better`, the
            `aspect` that it measures, perhaps a `meaning` in words and a `condition` that its
            values depend on, and whether the page's sentences have it `remarked_on`.
        left_out: These metrics were not measured, for want of a column of the items.
        accuracy: The trade-off figures set this metric against `calibration` and `fairness`.
        baseline: The other re-rankers are compared with this one, if it was run.
        pairs: These re-rankers are compared by paired tests.
        details: Each row has an evaluation.json for every seed, with its notes and facts.
        paper: The `paper` package reads this, and fills in `comparisons` and `caveat`.
        comparisons: These are keyed by row, re-ranker and metric.
        caveat: Every table repeats this.
        data: This names the data in words, where its source is known.
        split: This sentence says which ratings are the test set.
        stamp: Every figure bears this, since it changes what the numbers are worth.
        synthetic: The data is made up.
        replay: The experiment is for the record, and no ground for choosing a method.
        meanings: This says what some of the re-rankers do.
    """

    name: str
    title: str
    table: Sequence[Record]
    metrics: Mapping[str, Mapping[str, Any]]
    left_out: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    k: int = 10
    accuracy: str = ""
    calibration: str = ""
    fairness: str = ""
    pairs: Sequence[Sequence[str]] = ()
    details: Mapping[Row, list[dict[str, Any]]] = field(default_factory=dict)
    paper: Mapping[str, Any] = field(default_factory=dict)
    comparisons: Mapping[tuple[Row, str, str], Comparison] = field(default_factory=dict)
    caveat: str = ""
    baseline: str = ""
    data: str = ""
    split: str = ""
    stamp: str = ""
    synthetic: bool = False
    replay: bool = False
    meanings: Mapping[str, str] = field(default_factory=dict)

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

    @cached_property
    def like_chance(self) -> list[Row]:
        """These models rank no better than chance, at one seed or more."""
        return [
            row for row, runs in self.details.items() if any(run["like_chance"] for run in runs)
        ]

    @cached_property
    def tuned(self) -> list[str]:
        """These models and re-rankers had a grid."""
        firsts = {row: runs[0] for row, runs in self.details.items()}
        models = [row.model for row, run in firsts.items() if run["training"].get("grid")]
        outcomes = (pair for run in firsts.values() for pair in run["rerankers"].items())
        rerankers = [name for name, outcome in outcomes if "tuning" in outcome["facts"]]
        return list(dict.fromkeys([*models, *rerankers]))

    @property
    def counted_rows(self) -> list[Row]:
        """A change in accuracy means something for these. If none beats chance, all are counted."""
        return [row for row in self.rows if row not in self.like_chance] or self.rows

    @property
    def subject(self) -> str:
        """This is what a sentence calls the data."""
        return self.data or self.title

    def label(self, row: Row) -> str:
        """Name a row by its model, and by its engine too if that is not the first row's."""
        same = row.engine == self.rows[0].engine
        return row.model if same else f"{row.model} ({ENGINES[row.engine]})"

    def at_first_seed(self) -> "Results":
        """Return these results without the values of the later seeds."""
        return replace(self, table=[one for one in self.table if one.seed == self.seeds[0]])

    def table_title(self, metric: str) -> str:
        """Return a metric's title, with which way is better."""
        title, better = self.metrics[metric]["title"], self.metrics[metric]["better"]
        return f"{title} ({better} is better)" if better else title

    def outcomes(self, row: Row, reranker: str) -> list[dict[str, Any]]:
        """Return what was recorded of a re-ranker's lists at each seed, if the row has them."""
        return [
            run["rerankers"][reranker] for run in self.details[row] if reranker in run["rerankers"]
        ]

    def unlike_users(self, row: Row, reranker: str) -> str:
        """Say which users have lists, if they are not the model's. Means then cannot be compared."""
        outcomes = self.outcomes(row, reranker) if self.details else []
        counts = next(filter(None, (outcome["unlike_users"] for outcome in outcomes)), None)
        return f"{counted(counts[0], 'user')}, not the model's {counts[1]:,}" if counts else ""

    def best_of(self, metric: str, means: Mapping[T, float]) -> list[T]:
        """Return the keys whose means print as the best, where there are several to compare."""
        sign = SIGNS[self.metrics[metric]["better"]]
        printed = {
            key: sign * round(mean, 4) for key, mean in means.items() if not math.isnan(mean)
        }
        if not sign or len(printed) < 2:
            return []
        return [key for key, value in printed.items() if value == max(printed.values())]

    def rerankers_of(self, row: Row) -> list[str]:
        """Return the columns that a row has. Lists from another tool may be for some models only."""
        return [name for name in self.rerankers if self.outcomes(row, name)]

    def values(self, row: Row, reranker: str, metric: str) -> list[float]:
        """Return a cell's value at each seed. A missing cell has none."""
        return self._by_cell.get((row, reranker, metric), [])

    def mean(self, row: Row, reranker: str, metric: str) -> float:
        """Return a cell's mean over seeds, or NaN for a missing cell."""
        return statistics.mean(self.values(row, reranker, metric) or [math.nan])

    def spread(self, row: Row, reranker: str, metric: str) -> float | None:
        """Return a cell's sample standard deviation over seeds, where there are several."""
        values = self.values(row, reranker, metric)
        return statistics.stdev(values) if len(values) > 1 else None

    def shown(self, row: Row, reranker: str, metric: str) -> str:
        """Return a cell as tables print it."""
        if not self.values(row, reranker, metric):
            return MISSING
        spread = round(self.spread(row, reranker, metric) or 0, 4)
        return f"{self.mean(row, reranker, metric):.4f}" + (f" ± {spread:.4f}" if spread else "")

    def causes(self, metric: str | None = None) -> list[str]:
        """List the distinct causes of the differences from published values, in one table or all."""
        own = (one.cause for key, one in self.comparisons.items() if metric in (None, key[2]))
        return list(dict.fromkeys(filter(None, own)))

    def lists_note(self, seeds: Sequence[str] = ()) -> str:
        """Say which lists were measured, at all seeds or at these."""
        seeds = seeds or self.seeds
        at = f"at seed {seeds[0]}" if len(seeds) == 1 else f"over seeds {listed(seeds)}"
        return f"Top-{self.k} lists on {self.subject}, {at}."

    def method_note(self, metrics: Iterable[str] = ()) -> str:
        """Say how the cells of these metrics were made, and what limits their meaning."""
        engines = listed(
            [ENGINES[engine] for engine in dict.fromkeys(row.engine for row in self.rows)], "or"
        )
        conditions = dict.fromkeys(self.metrics[metric].get("condition") for metric in metrics)
        sentences = [self.lists_note(), self.split, *conditions, f"Each model is {engines}."]
        if self.tuned:
            sentences.append(
                f"The settings of {listed(self.tuned)} are chosen on a validation split."
            )
        if len(self.seeds) > 1:
            sentences.append(
                "A cell is the mean ± the standard deviation, where that is not 0.0000."
            )
        return " ".join(filter(None, [*sentences, *self._reservations()]))

    def _reservations(self) -> Iterator[str]:
        """Say which rows and columns mean less than they seem to."""
        if weak := list(map(self.label, self.like_chance)):
            yield f"{listed(weak)} {'rank' if len(weak) > 1 else 'ranks'} no better than chance."
        for name in self.rerankers if self.details else ():
            rows = {self.label(row): row for row in self.rows}
            if unmet := [model for model, row in rows.items() if self._misses_rule(row, name)]:
                yield f"No setting of {name} met its tuning rule for {listed(unmet)}."
            for model, row in rows.items():
                if users := self.unlike_users(row, name):
                    yield f"For {model}, {name} is measured on {users}."

    def _misses_rule(self, row: Row, reranker: str) -> bool:
        tunings = (outcome["facts"].get("tuning") for outcome in self.outcomes(row, reranker))
        return any(tuning and not tuning["met"] for tuning in tunings)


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
