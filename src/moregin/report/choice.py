"""The re-rankers compared in one view, for one model or as a mean over several."""

import itertools
import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from moregin.core.constraints import NOTICEABLE
from moregin.metrics.significance import LEVEL
from moregin.report.names import ASPECTS, CALIBRATION, FAIRNESS
from moregin.report.page_tables import Cell, Table, offered
from moregin.report.results import MISSING, SIGNS, Results, Row
from moregin.report.wording import (
    Finding,
    capitalized,
    counted,
    how_many,
    listed,
    settings_text,
)

NOTABLE = 0.05  # A change of this share of the baseline's value is remarked on.
UNPRINTED = 0.00005  # A smaller difference does not show in four decimals.
VALUE_COLUMNS = [
    *("metric", "reranker", "value", "change", "models"),
    *("significant", "significant_the_other_way", "p_holm", "title"),
]

Tests = Mapping[tuple[Row, str, str, str], Mapping[str, Any]]  # by row, the pair, and the metric


@dataclass(frozen=True)
class Choice:
    """Each re-ranker set against the baseline, on the mean over some rows."""

    results: Results
    rows: Sequence[Row]
    tests: Tests

    @property
    def subject(self) -> str:
        """The rows, in words."""
        labels = [self.results.label(row) for row in self.rows]
        return labels[0] if len(labels) == 1 else f"the mean over {listed(labels)}"

    def table(self) -> Table:
        """Return every metric of every re-ranker, with its change and the test of that."""
        results, rows = self.results, []
        leading = results.metrics[results.accuracy]["aspect"]
        for aspect in sorted(ASPECTS, key=lambda aspect: aspect != leading):
            if metrics := self._metrics(aspect):
                rows.append([Cell(aspect)])
            rows += [
                [self._heading(metric), *(self._cell(name, metric) for name in self._rerankers)]
                for metric in metrics
            ]
        note = " ".join([results.lists_note(), *results.gap_sentences(self.rows)])
        if results.baseline:
            note += f" With each value stands its change from {results.baseline}."
        if results.baseline and self.tests:
            note += (
                " Where the table of results tests that change, so does this one: by a paired "
                f"t-test, with Holm's correction for that table's {counted(len(self.tests), 'test')}."
            )
            if len(self.rows) > 1:
                note += " The fraction counts the models for which it is significant."
        name = f"choice-{results.label(self.rows[0])}" if len(self.rows) == 1 else "choice"
        title = f"Re-rankers compared, for {self.subject}"
        header = ["Metric", *self._rerankers]
        return offered(results, name, title, note, header, rows, values=self._values())

    def findings(self) -> list[Finding]:
        """Say of each re-ranker what it costs, what it gains, and what it makes worse."""
        others = [name for name in self._rerankers if name != self.results.baseline]
        return [
            Finding(name, " ".join(self._sentences(name))) for name in others or self._rerankers
        ]

    def tuning(self) -> list[Finding]:
        """Say which settings were chosen for each tuned re-ranker of the first row."""
        outcomes = partial(self.results.outcomes, self.rows[0])
        return [
            Finding(name, _tuning_text(tunings, self.results.seeds))
            for name in self._rerankers
            if all(tunings := [outcome["facts"].get("tuning") for outcome in outcomes(name)])
        ]

    def is_worse(self, name: str, metric: str) -> bool:
        """Tell whether a re-ranker is notably worse than the baseline, if one was run."""
        if not self.results.baseline:
            return False
        before = self._mean(self.results.baseline, metric, self._rows_with(name))
        gain = SIGNS[self.results.about(metric)["better"]] * (self._mean(name, metric) - before)
        return -gain > max(NOTABLE * abs(before), UNPRINTED)

    def _sentences(self, name: str) -> Iterator[str]:
        results, rows = self.results, self._rows_with(name)
        if results.baseline not in ("", name) and self._equals_baseline(name):
            yield f"equals {results.baseline} on every metric."
            yield from self._on_entries(name)
            return
        metrics = [metric for metric, about in results.metrics.items() if about["remarked_on"]]
        others = set(metrics) - {results.accuracy}  # `_cost` speaks of the primary metric.
        fairness, calibration = (
            [metric for metric in self._metrics(aspect) if metric in others]
            for aspect in (FAIRNESS, CALIBRATION)
        )
        yield self._cost(name)
        changes = {
            metric: self._change(name, metric) or 0 for metric in fairness[:1] + calibration[:1]
        }
        gains = [
            f"{self._label(metric)} by {-by:.1%}" for metric, by in changes.items() if -by > NOTABLE
        ]
        if gains:
            yield f"It lowers {listed(gains)}."
        yield from self._on_entries(name)
        if best := [self._label(metric) for metric in metrics if name in self._best(metric)]:
            yield f"No other is better on {listed(best, 'or')}."
        if worse := [
            text for metric in fairness + calibration for text in self._worsened(name, metric)
        ]:
            yield f"It worsens {listed(worse)}."
        if len(rows) < len(self.rows):
            yield f"It has lists for {how_many(len(rows), len(self.rows))} only."

    def _cost(self, name: str) -> str:
        metric = self.results.accuracy
        if (change := self._change(name, metric)) is None:
            return f"reaches {self._mean(name, metric):.4f} in {self._label(metric)}."
        if not change:
            return f"has the same {self._label(metric)} as {self.results.baseline}."
        p_values, test = self._p_values(name, metric), ""
        if len(p_values) == 1:
            test = f" ({verdict_of_test(p_values[0])})"
        elif p_values:
            alike, opposite = self._significant(name, metric)
            other_way = f", and the other way for {opposite}" if opposite else ""
            test = f" (significant for {how_many(alike, len(p_values))}{other_way})"
        verb = "gains" if change > 0 else "loses"
        if self.results.metrics[metric]["better"] == "lower":
            verb = "adds" if change > 0 else "removes"
        return f"{verb} {abs(change):.1%} of {self.results.baseline}'s {self._label(metric)}{test}."

    def _on_entries(self, name: str) -> Iterator[str]:
        outcomes = [outcome for row in self.rows for outcome in self.results.outcomes(row, name)]
        if misses := [entry for outcome in outcomes for entry in outcome["entries"]]:
            entry, miss = max(misses, key=lambda entry: entry[1])
            count = len(outcomes[0]["entries"])
            if miss <= NOTICEABLE:
                yield f"It meets {how_many(count, count, 'constraint')}, to within {NOTICEABLE}."
            else:
                yield f"Its largest miss of a constraint is {miss:.4f}, for {entry}."

    def _worsened(self, name: str, metric: str) -> Iterator[str]:
        rows = self._rows_with(name)
        count = sum(replace(self, rows=[row]).is_worse(name, metric) for row in rows)
        if count and len(rows) > 1:
            yield f"{self._label(metric)} for {how_many(count, len(rows))}"
        elif count:
            before, after = (
                self._mean(side, metric, rows) for side in (self.results.baseline, name)
            )
            yield f"{self._label(metric)} from {before:.4f} to {after:.4f}"

    def _heading(self, metric: str) -> Cell:
        better = self.results.metrics[metric]["better"]
        return Cell(capitalized(self._label(metric)), [f"{better} is better"] if better else [])

    def _values(self) -> list[Sequence[Any]]:
        """Return the table's numbers, with a row for each metric and re-ranker."""
        values: list[Sequence[Any]] = [VALUE_COLUMNS]
        for metric, name in itertools.product(self.results.metrics, self._rerankers):
            p_values = self._p_values(name, metric)
            tested = self._significant(name, metric) if p_values else (None, None)
            values.append(
                [metric, name, self._mean(name, metric), self._change(name, metric)]
                + [len(self._rows_with(name)), *tested, p_values[0] if len(p_values) == 1 else None]
                + [self.results.title]
            )
        return values

    def _cell(self, name: str, metric: str) -> Cell:
        rows = self._rows_with(name)
        if math.isnan(mean := self._mean(name, metric)):
            return Cell(MISSING)
        text = self.results.shown(rows[0], name, metric) if len(self.rows) == 1 else f"{mean:.4f}"
        change, worse = self._change(name, metric), self.is_worse(name, metric)
        amount = [] if change is None else [f"{round(change, 3) + 0:+.1%}"]
        remarks = [", ".join([*amount, "worse"] if worse else amount)]
        if p_values := self._p_values(name, metric):
            if len(self.rows) == 1:
                amount.append(p_text(p_values[0]))
                remarks.append(verdict_of_test(p_values[0]))
            else:
                alike, opposite = self._significant(name, metric)
                amount.append(f"{alike}/{len(p_values)}")
                remarks.append(f"significant {amount[-1]}")
                if opposite:
                    remarks.append(f"{opposite} the other way")
        if len(rows) < len(self.rows):
            remarks.append(f"only {counted(len(rows), 'model')}")
        looks = {"best": name in self._best(metric), "worse": worse}
        look = " ".join(look for look, applies in looks.items() if applies)
        return Cell(text, list(filter(None, remarks)), look, brief=", ".join(amount))

    def _significant(self, name: str, metric: str) -> tuple[int, int]:
        """Count the significant changes that go the way of the mean's, and those that do not."""
        tests = self._paired_tests(name, metric)
        rises = sum(test["difference"] for test in tests) > 0
        alike = [(test["difference"] > 0) == rises for test in tests if test["p_holm"] < LEVEL]
        return alike.count(True), alike.count(False)

    def _p_values(self, name: str, metric: str) -> list[float]:
        return [test["p_holm"] for test in self._paired_tests(name, metric)]

    def _paired_tests(self, name: str, metric: str) -> list[Mapping[str, Any]]:
        """Return each row's test, or none if the table left some of them untested."""
        keys = [(row, name, self.results.baseline, metric) for row in self._rows_with(name)]
        return [self.tests[key] for key in keys] if self.tests.keys() >= {*keys} else []

    def _best(self, metric: str) -> list[str]:
        """Return the best of the re-rankers that have lists for all rows."""
        complete = (name for name in self._rerankers if self._rows_with(name) == list(self.rows))
        return self.results.best_keys(metric, {name: self._mean(name, metric) for name in complete})

    def _equals_baseline(self, name: str) -> bool:
        results = self.results
        return all(
            results.values(row, name, metric) == results.values(row, results.baseline, metric)
            for row in self._rows_with(name)
            for metric in results.metrics
        )

    def _change(self, name: str, metric: str) -> float | None:
        """Return the relative change from the baseline, unless the two cannot be compared."""
        before = self._mean(self.results.baseline, metric, self._rows_with(name))
        if name == self.results.baseline or not abs(before) > UNPRINTED:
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
        """Return an aspect's metrics, with the one on an axis of the trade-off figure first."""
        results = self.results
        names = (name for name, about in results.metrics.items() if about["aspect"] == aspect)
        return sorted(names, key=lambda name: name not in (results.accuracy, results.calibration))

    def _label(self, metric: str) -> str:
        return self.results.metrics[metric]["label"]


def verdict_of_test(p: float) -> str:
    """Say whether a corrected p-value is significant, and give it."""
    return f"{'' if p < LEVEL else 'not '}significant, {p_text(p)}"


def p_text(p: float) -> str:
    """Write a p-value as papers do."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def _tuning_text(tunings: Sequence[Mapping[str, Any]], seeds: Sequence[str]) -> str:
    texts = [settings_text(tuning["settings"]) for tuning in tunings]
    if len(set(texts)) > 1:
        texts = [f"{text} at seed {seed}" for text, seed in zip(texts, seeds, strict=True)]
    text = f"was tuned to {'; '.join(dict.fromkeys(texts))}, for {tunings[0]['rule']}."
    return text if all(tuning["met"] for tuning in tunings) else f"{text} No setting met that rule."
