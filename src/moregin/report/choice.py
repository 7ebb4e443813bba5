"""The re-rankers set against the baseline, for one model or as a mean over several."""

import itertools
import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from moregin.metrics.significance import LEVEL
from moregin.report.names import ASPECTS
from moregin.report.page_tables import Cell, Table, offered
from moregin.report.results import MISSING, SIGNS, UNPRINTED, Results, Row
from moregin.report.wording import capitalized, how_many, listed

NOTABLE = 0.05  # A change of this share of the baseline's value is remarked on.
VALUE_COLUMNS = [
    *("metric", "reranker", "value", "change", "models"),
    *("significant", "significant_the_other_way", "p_holm"),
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

    @property
    def legend(self) -> str:
        """What the remarks in a cell mean."""
        sentences = ["Bold is the best value.", self.results.counting]
        if baseline := self.results.baseline:
            sentences[:0] = [
                f"Under a value stands its change from {baseline}. Worse is by over {NOTABLE:.0%}, "
                f"and significant is p < {LEVEL} in a paired t-test over users, with Holm's correction."
            ]
        return " ".join(filter(None, sentences))

    def table(self) -> Table:
        """Return every metric of every re-ranker, with its change and the test of that."""
        results, rows = self.results, []
        leading = results.metrics[results.accuracy]["aspect"]
        for aspect in sorted(ASPECTS, key=lambda aspect: aspect != leading):
            if metrics := self._metrics(aspect):
                rows.append([Cell(aspect)])
            rows += [
                [self._heading(metric), *(self.cell(name, metric) for name in self._rerankers)]
                for metric in metrics
            ]
        name = f"choice-{results.label(self.rows[0])}" if len(self.rows) == 1 else "choice"
        title, note = f"All metrics, for {self.subject}", f"{results.lists_note()} {self.legend}"
        table = Table(title, note, ["Metric", *self._rerankers], rows)
        return offered(results, name, table, self.rows, self._values())

    def cell(self, name: str, metric: str) -> Cell:
        """Return a value with its change, the test of that, and the models that the mean hides."""
        rows = self._rows_with(name)
        if not rows or math.isnan(mean := self._mean(name, metric)):
            return Cell(MISSING)
        text = self.results.shown(rows[0], name, metric) if len(self.rows) == 1 else f"{mean:.4f}"
        looks = {"best": name in self._best(metric), "worse": self.is_worse(name, metric)}
        look = " ".join(look for look, applies in looks.items() if applies)
        return Cell(text, list(filter(None, self._remarks(name, metric))), look)

    def is_worse(self, name: str, metric: str) -> bool:
        """Tell whether a re-ranker is notably worse than the baseline, if one was run."""
        if not self.results.baseline:
            return False
        before = self._mean(self.results.baseline, metric, self._rows_with(name))
        return -self._gain(name, metric) > max(NOTABLE * abs(before), UNPRINTED)

    def _gain(self, name: str, metric: str) -> float:
        """Return how much better than the baseline a re-ranker is, which is 0 if no way is better."""
        before = self._mean(self.results.baseline, metric, self._rows_with(name))
        return SIGNS[self.results.about(metric)["better"]] * (self._mean(name, metric) - before)

    def _remarks(self, name: str, metric: str) -> Iterator[str]:
        results, rows = self.results, self._rows_with(name)
        change, is_worse = self._change(name, metric), self.is_worse(name, metric)
        amount = [] if change is None else [f"{round(change, 3) + 0:+.1%}"]
        yield ", ".join([*amount, "worse"] if is_worse else amount)
        tests = self._paired_tests(name, metric)
        alike, opposite = self._significant(name, metric)
        if len(tests) == 1:
            yield verdict_of_test(tests[rows[0]]["p_holm"])
        elif tests:
            yield f"significant for {how_many(len(alike), len(tests))}"
        for row in rows if len(rows) > 1 else ():
            alone = replace(self, rows=[row])
            if row in opposite or (alone.is_worse(name, metric) and not is_worse):
                yield alone._exception(name, metric)
        if len(rows) < len(self.rows):
            yield f"only for {listed(map(results.label, rows))}"

    def _exception(self, name: str, metric: str) -> str:
        """Say how one model fares, where the mean hides that."""
        gain = self._gain(name, metric)
        way = "better" if gain > 0 else "worse" if gain < 0 else "the other way"
        change = self._change(name, metric)
        return f"{way} for {self.subject}" + ("" if change is None else f" ({change:+.1%})")

    def _heading(self, metric: str) -> Cell:
        label, better = (self.results.metrics[metric][key] for key in ("label", "better"))
        return Cell(capitalized(label), [f"{better} is better"] if better else [])

    def _values(self) -> list[Sequence[Any]]:
        """Return the table's numbers, with a row for each metric and re-ranker."""
        values: list[Sequence[Any]] = [VALUE_COLUMNS]
        for metric, name in itertools.product(self.results.metrics, self._rerankers):
            p_values = [test["p_holm"] for test in self._paired_tests(name, metric).values()]
            tested = map(len, self._significant(name, metric)) if p_values else (None, None)
            values.append(
                [metric, name, self._mean(name, metric), self._change(name, metric)]
                + [len(self._rows_with(name)), *tested, p_values[0] if len(p_values) == 1 else None]
            )
        return values

    def _significant(self, name: str, metric: str) -> tuple[list[Row], list[Row]]:
        """Return the rows whose significant change goes the way of the mean's, and the other way."""
        tests = self._paired_tests(name, metric)
        rises = sum(test["difference"] for test in tests.values()) > 0
        significant = [row for row, test in tests.items() if test["p_holm"] < LEVEL]
        alike = [row for row in significant if (tests[row]["difference"] > 0) == rises]
        return alike, [row for row in significant if row not in alike]

    def _paired_tests(self, name: str, metric: str) -> dict[Row, Mapping[str, Any]]:
        """Return each row's test against the baseline, or none if some row lacks one."""
        keys = [(row, name, self.results.baseline, metric) for row in self._rows_with(name)]
        return {key[0]: self.tests[key] for key in keys} if self.tests.keys() >= {*keys} else {}

    def _best(self, metric: str) -> list[str]:
        """Return the best of the re-rankers that have lists for all rows."""
        complete = (name for name in self._rerankers if self._rows_with(name) == list(self.rows))
        return self.results.best_keys(metric, {name: self._mean(name, metric) for name in complete})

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


def verdict_of_test(p: float) -> str:
    """Say whether a corrected p-value is significant, and give it as papers do."""
    text = "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
    return f"{'' if p < LEVEL else 'not '}significant, {text}"
