"""An experiment's results, as one long table with a row for each value."""

import math
import re
import statistics
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, TypeVar

from moregin.files.atomic import read_json
from moregin.report.wording import counted, listed

MISSING = "–"
PLUS_MINUS = "± is the standard deviation over seeds, where that is not 0.0000."
UNPRINTED = 0.00005  # A smaller difference does not show in four decimals.
ARROWS = {"higher": " ↑", "lower": " ↓", None: ""}
MORE_UNLABELLED = 0.05  # A larger rise in the share of unlabelled items is stated in captions.
SIGNS = {"higher": 1, "lower": -1, None: 0}
ORIGINS = {"builtin": "moregin", "elliot": "Elliot", "external": "a file"}
ENGINES = {
    "builtin": "trained by moregin",
    "elliot": "trained by Elliot",
    "external": "from a file",
}

T = TypeVar("T")


class Row(NamedTuple):
    """A row of a table: one model on one engine."""

    engine: str
    model: str


class Record(NamedTuple):
    """One row of the long table, which is also written as metrics.csv."""

    dataset: str
    engine: str
    model: str
    reranker: str
    seed: str
    metric: str
    value: float


@dataclass(frozen=True)
class Comparison:
    """One of our cells beside a published value. `cause` explains a difference."""

    printed: float
    difference: float
    verdict: str
    cause: str = ""


@dataclass(frozen=True)
class Results:
    """The results of one experiment.

    Attributes:
        metrics: Each has a `file`, a `title`, a `label`, which way is `better`, the `aspect` that
            it measures, and perhaps a `meaning` in words and a `condition` that its values depend on.
        left_out: Metrics that were not measured, for want of a column of the items.
        unshown: Metrics that have a file of their own, and are in no other table.
        accuracy: The primary metric.
        trade_offs: The metrics across and up each trade-off figure.
        layout: The `metrics`, `models` and `rerankers` of a paper's tables, where they are chosen.
        pairs: The re-rankers that paired tests compare.
        details: Each row's evaluation.json for every seed, with its notes and facts.
        paper: The `paper` package reads this, and fills in `comparisons`, `caveat` and `remarks`.
        comparisons: By row, re-ranker and metric.
        caveat: On the comparisons. Every table repeats it.
        remarks: By metric, what its own table says beside its numbers.
        baseline: The re-ranker that the others are compared with, if it was run.
        data: The data in words, where its source is known.
        gains: Sentences that state the gains of the nDCGs.
        counting: A sentence that says how an item counts for its categories, if it has any.
        split: A sentence that says which ratings are the test set.
        data_caveat: Every figure bears it, since it changes what the numbers are worth.
        replay: The experiment is for the record, and no ground for choosing a method.
        meanings: What some of the re-rankers do.
        coloured: The re-rankers that have fixed colours, whether they run or not.
        user_codes: By a column of the users, the names of its codes.
    """

    name: str
    title: str
    table: Sequence[Record]
    metrics: Mapping[str, Mapping[str, Any]]
    left_out: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    unshown: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    figures: Sequence[str] = ()
    k: int = 10
    top_n: int = 1000
    accuracy: str = ""
    calibration: str = ""
    trade_offs: Mapping[str, Sequence[str]] = field(default_factory=dict)
    layout: Mapping[str, Sequence[str]] = field(default_factory=dict)
    pairs: Sequence[Sequence[str]] = ()
    details: Mapping[Row, list[dict[str, Any]]] = field(default_factory=dict)
    paper: Mapping[str, Any] = field(default_factory=dict)
    comparisons: Mapping[tuple[Row, str, str], Comparison] = field(default_factory=dict)
    caveat: str = ""
    remarks: Mapping[str, str] = field(default_factory=dict)
    baseline: str = ""
    data: str = ""
    protocol: str = ""
    gains: str = ""
    counting: str = ""
    split: str = ""
    data_caveat: str = ""
    synthetic: bool = False
    replay: bool = False
    meanings: Mapping[str, str] = field(default_factory=dict)
    coloured: Sequence[str] = ()
    user_codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @cached_property
    def rows(self) -> list[Row]:
        """The rows, in the order of the config."""
        return list(dict.fromkeys(Row(record.engine, record.model) for record in self.table))

    @cached_property
    def rerankers(self) -> list[str]:
        """The columns."""
        return list(dict.fromkeys(record.reranker for record in self.table))

    @cached_property
    def lines(self) -> list[tuple[Row, str]]:
        """Each row with each re-ranker that has lists for it."""
        found = {record[1:4] for record in self.table}
        return [
            (row, name) for row, name in product(self.rows, self.rerankers) if (*row, name) in found
        ]

    @cached_property
    def seeds(self) -> list[str]:
        """The seeds, of which the first is used where only one can be shown."""
        return list(dict.fromkeys(record.seed for record in self.table))

    @cached_property
    def _by_cell(self) -> dict[tuple[Row, str, str], list[float]]:
        cells: dict[tuple[Row, str, str], list[float]] = {}
        for _, engine, model, reranker, _, metric, value in self.table:
            cells.setdefault((Row(engine, model), reranker, metric), []).append(value)
        return cells

    @cached_property
    def like_chance(self) -> list[Row]:
        """The models that rank no better than chance, at one seed or more."""
        return [
            row for row, runs in self.details.items() if any(run["like_chance"] for run in runs)
        ]

    @cached_property
    def tuned(self) -> list[str]:
        """The models and re-rankers that had a grid."""
        firsts = {row: runs[0] for row, runs in self.details.items()}
        models = [row.model for row, run in firsts.items() if run["training"].get("grid")]
        outcomes = (pair for run in firsts.values() for pair in run["rerankers"].items())
        rerankers = [name for name, outcome in outcomes if "tuning" in outcome["facts"]]
        return list(dict.fromkeys([*models, *filter(self.rerankers.__contains__, rerankers)]))

    @property
    def counted_rows(self) -> list[Row]:
        """The rows whose change in accuracy means something, or all if none beats chance."""
        return [row for row in self.rows if row not in self.like_chance] or self.rows

    @property
    def subject(self) -> str:
        """What a sentence calls the data."""
        return self.data or self.title

    @property
    def long_title(self) -> str:
        """The title, with the data in words in place of a dataset's bare name."""
        rest = self.title.removeprefix(self.name)
        return (
            self.data + rest
            if self.data and rest != self.title and rest[:2] in ("", " (")
            else self.title
        )

    def label(self, row: Row) -> str:
        """Name a row by its model, and by its engine too if that is not the first row's."""
        same = row.engine == self.rows[0].engine
        return row.model if same else f"{row.model} ({ENGINES[row.engine]})"

    def at_first_seed(self) -> "Results":
        """Return these results without the values of the later seeds."""
        return replace(
            self, table=[record for record in self.table if record.seed == self.seeds[0]]
        )

    def tabled(self) -> "Results":
        """Return the part that a paper's tables show, in their order. Only that part is tested."""
        models = self.layout.get("models")
        rows = [row for name in models or () for row in self.rows if row.model == name]
        lines = product(rows if models else self.rows, self.layout.get("rerankers", self.rerankers))
        order = {(*row, name): at for at, (row, name) in enumerate(lines)}
        table = [record for record in self.table if record[1:4] in order]
        table.sort(key=lambda record: order[record[1:4]])
        metrics = self.layout.get("metrics", self.metrics)
        kept, names = {record[1:3] for record in table}, {record.reranker for record in table}
        return replace(
            self,
            table=table,
            metrics={name: self.metrics[name] for name in metrics if name in self.metrics},
            pairs=[pair for pair in self.pairs if names >= {*pair}],
            details={row: runs for row, runs in self.details.items() if row in kept},
        )

    def about(self, metric: str) -> Mapping[str, Any]:
        """Return what is said of a metric, shown or not."""
        return {**self.metrics, **self.unshown, **self.left_out}[metric]

    def heading(self, metric: str) -> str:
        """Return a metric's label, with an arrow that shows which way is better."""
        return self.about(metric)["label"] + ARROWS[self.about(metric)["better"]]

    def in_words(self, text: str) -> str:
        """Put each metric's label in place of its name."""
        names = sorted({**self.metrics, **self.unshown}, key=len, reverse=True)
        pattern = rf"(?<!\S)({'|'.join(map(re.escape, names))})(?![\w@\[])"
        return re.sub(pattern, lambda found: self.about(found[0])["label"], text)

    def user_group(self, attribute: str, group: str) -> str:
        """Name a group of users, which the data may give as a code."""
        return self.user_codes.get(attribute, {}).get(group, group)

    def table_title(self, metric: str) -> str:
        """Return a metric's title, with which way is better."""
        title, better = self.about(metric)["title"], self.about(metric)["better"]
        return f"{title} ({better} is better)" if better else title

    def outcomes(self, row: Row, reranker: str) -> list[dict[str, Any]]:
        """Return what was recorded of a re-ranker's lists at each seed, if the row has them."""
        return [
            run["rerankers"][reranker] for run in self.details[row] if reranker in run["rerankers"]
        ]

    def best_keys(self, metric: str, means: Mapping[T, float]) -> list[T]:
        """Return the keys whose means print as the best, where there are several to compare."""
        sign = SIGNS[self.metrics[metric]["better"]]
        printed = {
            key: sign * round(mean, 4) for key, mean in means.items() if not math.isnan(mean)
        }
        if not sign or len(printed) < 2:
            return []
        return [key for key, value in printed.items() if value == max(printed.values())]

    def rerankers_for(self, row: Row) -> list[str]:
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
        causes = (cell.cause for key, cell in self.comparisons.items() if metric in (None, key[2]))
        return list(dict.fromkeys(filter(None, causes)))

    def lists_note(self, seeds: Sequence[str] = ()) -> str:
        """Say which lists were measured, at all seeds or at these."""
        return f"{self.lists_sentence(self.subject, seeds)} {self.gains}".strip()

    def lists_sentence(self, data: str, seeds: Sequence[str] = ()) -> str:
        """Give the lists' length, seeds and protocol, and name their `data` unless that is empty."""
        seeds = seeds or self.seeds
        at = f"at seed {seeds[0]}" if len(seeds) == 1 else f"over seeds {listed(seeds)}"
        return (
            f"Top-{self.k} lists{data and f' on {data}'}, {at}, under the {self.protocol} protocol."
        )

    def method_note(self, metrics: Iterable[str] = ()) -> str:
        """Say how the cells of these metrics were made, and what limits their meaning."""
        return " ".join([self.lists_sentence(self.subject), *self.method_sentences(metrics)])

    def method_sentences(self, metrics: Iterable[str]) -> list[str]:
        """Return what that note says after its first sentence."""
        engines = listed(
            [ENGINES[engine] for engine in dict.fromkeys(row.engine for row in self.rows)], "or"
        )
        conditions = dict.fromkeys(self.about(metric).get("condition") for metric in metrics)
        sentences = [self.gains, self.split, *conditions, f"Each model is {engines}."]
        if self.tuned:
            sentences.append(
                f"The settings of {listed(self.tuned)} are chosen on a validation split."
            )
        if len(self.seeds) > 1:
            sentences.append(f"A cell is the mean over seeds. {PLUS_MINUS}")
        return list(filter(None, [*sentences, *self.reservations()]))

    def reservations(self, rows: Collection[Row] = ()) -> Iterator[str]:
        """Say which of these rows, or of all, mean less than they seem to, and under which columns."""
        rows = rows or self.rows
        if weak := [self.label(row) for row in self.like_chance if row in rows]:
            yield f"{listed(weak)} {'rank' if len(weak) > 1 else 'ranks'} no better than chance."
        if not self.details:
            return
        yield from self.unmet_rules(rows)
        models_by_gap: dict[str, list[str]] = {}
        for row in rows:
            for name in self.rerankers_for(row):
                for gap in self._gaps(row, name):
                    models_by_gap.setdefault(f"{name} {gap}", []).append(self.label(row))
        yield from (f"For {listed(models)}, {gap}." for gap, models in models_by_gap.items())

    def unmet_rules(self, rows: Collection[Row]) -> Iterator[str]:
        """Say for which of these models no point of a re-ranker's grid met its rule."""
        for name in self.rerankers:
            if unmet := [self.label(row) for row in rows if self._misses_rule(row, name)]:
                yield f"No setting of {name} met its tuning rule for {listed(unmet)}."

    def _gaps(self, row: Row, reranker: str) -> Iterator[str]:
        """Say where lists are missing, or hold many more unlabelled items than the model's own."""
        outcomes = self.outcomes(row, reranker)
        unlisted = {outcome["unlisted_users"] for outcome in outcomes}
        if any(unlisted):
            users = ("up to " if len(unlisted) > 1 else "") + counted(max(unlisted), "tested user")
            yield f"has no list for {users}, which counts as the worst one"
        for role in outcomes[0]["unlabelled"]:
            before, after = (
                statistics.fmean(seed["unlabelled"][role] for seed in by_seed)
                for by_seed in (self.details[row], outcomes)
            )
            if after > before + MORE_UNLABELLED:
                yield (
                    f"fills {after:.0%} of its places with items that count for none of the "
                    f"{role}, where the model has {before:.0%}"
                )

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
        measured = {record.metric for record in table}
        described: dict[str, dict[str, Any]] = {"metrics": {}, "unshown": {}, "left_out": {}}
        for kind in ("metrics", "unshown"):
            for name, about in heading[kind].items():
                described[kind if name in measured else "left_out"][name] = about
        counting = {"counting": heading["counting"] * (heading["calibration"] in measured)}
        loaded.append(Results(**{**heading, **described, **counting}, table=table, details=details))
    return loaded
