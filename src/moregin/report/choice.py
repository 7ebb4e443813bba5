"""This module compares the re-rankers in one view, for one model or as a mean over several."""

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from moregin.metrics.significance import LEVEL
from moregin.report.names import ASPECTS, CALIBRATION, FAIRNESS
from moregin.report.page_tables import Cell, Table, offered
from moregin.report.results import MISSING, Results, Row
from moregin.report.wording import (
    Finding,
    capitalized,
    counted,
    listed,
    p_value,
    settings_text,
    some_of,
)

NOTABLY_WORSE = 0.05  # of the baseline's value
SIGNS = {"higher": 1, "lower": -1, None: 0}

Tests = Mapping[tuple[Row, str, str, str], Mapping[str, Any]]  # by row, the pair, and the metric


@dataclass(frozen=True)
class Choice:
    """This sets each re-ranker against the baseline, on the mean over some rows."""

    results: Results
    rows: Sequence[Row]
    tests: Tests

    @property
    def subject(self) -> str:
        """This names the rows."""
        labels = [self.results.label(row) for row in self.rows]
        return labels[0] if len(labels) == 1 else f"the mean over {listed(labels)}"

    def table(self) -> Table:
        """Return every metric of every re-ranker, with its change and the test of that."""
        results, rows = self.results, []
        for aspect in ASPECTS:
            metrics = self._metrics(aspect)
            rows += [[Cell(aspect)]] * bool(metrics)
            rows += [
                [self._heading(metric), *(self._cell(name, metric) for name in self._rerankers)]
                for metric in metrics
            ]
        note = results.lists_note()
        if results.baseline:
            note += (
                f" With each value stands its change from {results.baseline}, and where users have "
                "their own values, a paired t-test with Holm's correction."
            )
        name = f"choice-{results.label(self.rows[0])}" if len(self.rows) == 1 else "choice"
        title = f"Re-rankers compared, for {self.subject}"
        return offered(results, name, title, note, ["Metric", *self._rerankers], rows)

    def findings(self) -> list[Finding]:
        """Say of each re-ranker what it costs, what it gains, and what it makes worse."""
        others = [name for name in self._rerankers if name != self.results.baseline]
        return [
            Finding(name, " ".join(self._sentences(name))) for name in others or self._rerankers
        ]

    def side_effects(self, reranker: str) -> list[str]:
        """Say which gaps of fairness or calibration it widens, for one model or more."""
        found, rows = [], self._rows_with(reranker)
        for metric in (*self._metrics(FAIRNESS), *self._metrics(CALIBRATION)):
            if worse := [row for row in rows if self._of(row).is_worse(reranker, metric)]:
                names = [self.results.baseline, reranker]
                before, after = (self._mean(name, metric, worse) for name in names)
                which = f"for {some_of(len(worse), len(rows))}, " * (len(rows) > 1)
                average = "on average " * (len(worse) > 1)
                found.append(
                    f"{self._label(metric)} {which}{average}from {before:.4f} to {after:.4f}"
                )
        return found

    def tuning(self) -> list[Finding]:
        """Say which settings were chosen for each tuned re-ranker of the first row."""
        outcomes = partial(self.results.outcomes, self.rows[0])
        return [
            Finding(name, _tuning_text(tunings, self.results.seeds))
            for name in self._rerankers
            if all(tunings := [one["facts"].get("tuning") for one in outcomes(name)])
        ]

    def _sentences(self, name: str) -> Iterator[str]:
        results, rows = self.results, self._rows_with(name)
        accuracy, change = self._label(results.accuracy), self._change(name, results.accuracy)
        if change is None:
            yield f"reaches {self._mean(name, results.accuracy):.4f} in {accuracy}."
        else:
            verb = "gains" if change > 0 else "loses"
            test = "".join(f" ({text})" for text in self._significance(name, results.accuracy))
            yield f"{verb} {abs(change):.1%} of {results.baseline}'s {accuracy}{test}."
        main = [*self._metrics(FAIRNESS)[:1], *{results.calibration} & results.metrics.keys()]
        changes = {self._label(metric): self._change(name, metric) or 0 for metric in main}
        if gains := [f"{label} by {-by:.1%}" for label, by in changes.items() if by <= -0.0005]:
            yield f"It lowers {listed(gains)}."
        if best := [self._label(one) for one in results.metrics if name in self._best(one)]:
            yield f"None is better on {listed(best, 'or')}."
        if worse := self.side_effects(name):
            yield f"It worsens {'; '.join(worse)}."
        if len(rows) < len(self.rows):
            yield f"It has lists for {some_of(len(rows), len(self.rows))} only."

    def _heading(self, metric: str) -> Cell:
        better = self.results.metrics[metric]["better"]
        return Cell(capitalized(self._label(metric)), [f"{better} is better"] * bool(better))

    def _cell(self, name: str, metric: str) -> Cell:
        rows = self._rows_with(name)
        if math.isnan(mean := self._mean(name, metric)):
            return Cell(MISSING)
        text = self.results.shown(rows[0], name, metric) if len(self.rows) == 1 else f"{mean:.4f}"
        change, worse = self._change(name, metric), self.is_worse(name, metric)
        amount = [] if change is None else [f"{round(change, 3) + 0:+.1%}"]
        remarks = [", ".join(amount + ["worse"] * worse), *self._significance(name, metric)]
        remarks += [f"only {counted(len(rows), 'model')}"] * (len(rows) < len(self.rows))
        look = ["best"] * (name in self._best(metric)) + ["worse"] * worse
        return Cell(text, list(filter(None, remarks)), " ".join(look))

    def _significance(self, name: str, metric: str) -> list[str]:
        keys = ((row, name, self.results.baseline, metric) for row in self.rows)
        p_values = [self.tests[key]["p_holm"] for key in keys if key in self.tests]
        if len(self.rows) == 1:
            return [p_value(p) if p < LEVEL else f"not significant, {p_value(p)}" for p in p_values]
        count = sum(p < LEVEL for p in p_values)
        return [f"significant for {count} of {len(p_values)}"] * bool(p_values)

    def _best(self, metric: str) -> list[str]:
        """Return the re-rankers that print the best value, unless all do."""
        sign = SIGNS[self.results.metrics[metric]["better"]]
        complete = (name for name in self._rerankers if self._rows_with(name) == list(self.rows))
        values = {name: sign * round(self._mean(name, metric), 4) for name in complete}
        top = max((value for value in values.values() if not math.isnan(value)), default=0)
        best = [name for name, value in values.items() if value == top]
        return best if len(best) < len(values) else []

    def is_worse(self, name: str, metric: str) -> bool:
        before = self._mean(self.results.baseline, metric, self._rows_with(name))
        rise = round(self._mean(name, metric), 4) - round(before, 4)
        return -SIGNS[self.results.metrics[metric]["better"]] * rise > NOTABLY_WORSE * abs(before)

    def _change(self, name: str, metric: str) -> float | None:
        """Return the relative change from the baseline, unless that prints as 0 or is absent."""
        before = self._mean(self.results.baseline, metric, self._rows_with(name))
        if name == self.results.baseline or not abs(round(before, 4)) > 0:
            return None
        return (self._mean(name, metric) - before) / abs(before)

    def _mean(self, name: str, metric: str, rows: Sequence[Row] = ()) -> float:
        rows = rows or self._rows_with(name)
        return statistics.fmean(self.results.mean(row, name, metric) for row in rows)

    @property
    def _rerankers(self) -> list[str]:
        return [name for name in self.results.rerankers if self._rows_with(name)]

    def _rows_with(self, name: str) -> list[Row]:
        return [row for row in self.rows if self.results.values(row, name, self.results.accuracy)]

    def _metrics(self, aspect: str) -> list[str]:
        """Return an aspect's metrics, of which the two that stand for theirs come first."""
        results = self.results
        own = (name for name, about in results.metrics.items() if about["aspect"] == aspect)
        return sorted(own, key=lambda name: name not in (results.accuracy, results.calibration))

    def _label(self, metric: str) -> str:
        return self.results.metrics[metric]["label"]

    def _of(self, row: Row) -> "Choice":
        return Choice(self.results, [row], self.tests)


def _tuning_text(tunings: Sequence[Mapping[str, Any]], seeds: Sequence[str]) -> str:
    texts = [settings_text(one["settings"]) for one in tunings]
    if len(set(texts)) > 1:
        texts = [f"{text} at seed {seed}" for text, seed in zip(texts, seeds, strict=True)]
    text = f"was tuned to {'; '.join(dict.fromkeys(texts))}. {tunings[0]['rule']}"
    return text if all(one["met"] for one in tunings) else f"{text} No setting met that rule."
