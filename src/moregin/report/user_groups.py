"""The per-user metrics for each group of users, and the gaps between groups."""

import math
import statistics
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from scipy.special import stdtrit

from moregin.files.atomic import PathLike
from moregin.metrics.significance import LEVEL
from moregin.report.aims import column_noun
from moregin.report.page_tables import Cell, Table, offered
from moregin.report.results import MISSING, Results, Row
from moregin.report.text_tables import write_all_formats
from moregin.report.wording import capitalized

COLUMNS = [
    *("dataset", "engine", "model", "reranker", "attribute", "group", "metric"),
    *("users", "value", "gap", "title", "standard_error"),
]
FEWEST_USERS = 30  # A smaller group gets no interval, and has no part in a gap.
GAP_NOTE = (
    f"A gap is the largest mean among the groups of {FEWEST_USERS} users or more, minus the "
    f"smallest. Its {1 - LEVEL:.0%} interval allows for picking those two from all pairs of groups "
    "(Bonferroni), but not for the number of cells. Where it holds 0, the gap may be noise."
)
GROUP_NOTE = (
    f"Under a group's mean stands its {1 - LEVEL:.0%} interval, if it has {FEWEST_USERS} users or "
    "more."
)


class Mean(NamedTuple):
    """One group's mean of one metric. The value and its standard error are means over seeds."""

    users: int
    value: float
    error: float


class UserGroups:
    """One experiment's results for its groups of users."""

    def __init__(self, results: Results) -> None:
        self._results = results
        by_seed: dict[tuple[str, str, Row, str], dict[str, list[Any]]] = {}
        for row, reranker in results.lines:
            for outcome in results.outcomes(row, reranker):
                for mean in outcome["user_groups"]:
                    key = mean["metric"], mean["attribute"], row, reranker
                    by_seed.setdefault(key, {}).setdefault(mean["group"], []).append(mean)
        self._means = {
            key: {group: _over_seeds(means) for group, means in groups.items()}
            for key, groups in by_seed.items()
        }
        self._attributes = list(dict.fromkeys(key[1] for key in self._means))
        shown = {key[0] for key in self._means} & results.metrics.keys()
        leading = dict.fromkeys([results.accuracy, results.calibration])
        self._shown = [name for name in leading if name in shown]

    def rows(self) -> list[list[Any]]:
        """Return every metric's means under `COLUMNS`. There, `gap` is over groups of any size."""
        name, title, rows = self._results.name, self._results.title, []
        for (metric, attribute, row, reranker), groups in self._means.items():
            values = [mean.value for mean in groups.values()]
            rows += [
                [name, *row, reranker, attribute, group, metric, users, value]
                + [max(values) - min(values), title, error if users > 1 else None]
                for group, (users, value, error) in groups.items()
            ]
        return rows

    def gap_tables(self) -> list[Table]:
        """Return a table of the gaps in accuracy, and one of those in miscalibration."""
        results, tables = self._results, []
        for metric in self._shown:
            rows = [
                [Cell(f"{capitalized(column_noun(attribute))}, for {results.label(row)}")]
                + [self._gap(attribute, means) for means in self._across(metric, attribute, row)]
                for attribute in self._attributes
                for row in results.rows
            ]
            title = f"Gap in {results.metrics[metric]['label']} between groups of users"
            tables.append(self._table(f"gaps-{metric}", title, GAP_NOTE, ["Users by"], rows))
        return tables

    def group_tables(self) -> list[Table]:
        """Return a table of each group's accuracy, and one of its miscalibration, by attribute."""
        results = self._results
        return [
            self._table(
                f"{metric}-by-{attribute}",
                f"{results.metrics[metric]['label']} of the users by {column_noun(attribute)}",
                GROUP_NOTE,
                ["Group", "Users"],
                [line for row in results.rows for line in self._lines(metric, attribute, row)],
            )
            for attribute in self._attributes
            for metric in self._shown
        ]

    def _gap(self, attribute: str, means: Mapping[str, Mean]) -> Cell:
        large = {group: mean for group, mean in means.items() if mean.users >= FEWEST_USERS}
        if len(large) < 2:
            return Cell(MISSING, ["too few users"] * bool(means))
        lowest, *_, highest = sorted(large, key=lambda group: large[group].value)
        low, high = large[lowest], large[highest]
        gap, pairs = high.value - low.value, math.comb(len(large), 2)
        margin = _margin(math.hypot(low.error, high.error), min(low.users, high.users), pairs)
        above, below = (self._results.user_group(attribute, group) for group in (highest, lowest))
        finding = f"{above} above {below}" if gap > margin else "may be noise"
        interval = f"{gap - margin:.4f} to {gap + margin:.4f}"
        return Cell(f"{gap:.4f}", [interval, finding], "best" if gap > margin else "")

    def _lines(self, metric: str, attribute: str, row: Row) -> list[list[Cell]]:
        results, across = self._results, self._across(metric, attribute, row)
        sizes = {group: mean.users for means in across for group, mean in means.items()}
        return [
            [Cell(f"{results.user_group(attribute, group)}, for {results.label(row)}")]
            + [Cell(f"{sizes[group]:,}"), *(_mean_cell(means.get(group)) for means in across)]
            # Groups that are numbers, such as ages, go in their order. Others keep theirs.
            for group in sorted(
                sizes, key=lambda name: float(name) if name.isdecimal() else math.inf
            )
        ]

    def _across(self, metric: str, attribute: str, row: Row) -> list[dict[str, Mean]]:
        """Return the groups' means under each re-ranker."""
        rerankers = self._results.rerankers
        return [self._means.get((metric, attribute, row, name), {}) for name in rerankers]

    def _table(
        self, name: str, title: str, note: str, keys: list[str], rows: list[list[Cell]]
    ) -> Table:
        results = self._results
        note = f"{results.lists_note()} {note}"
        return offered(results, name, Table(title, note, [*keys, *results.rerankers], rows))


def write_user_groups(paths: Sequence[PathLike], experiments: Sequence[Results]) -> None:
    """Write Markdown, CSV and LaTeX. The last has only the gaps, since a float cannot be long."""
    tables, gaps, rows = [], [], []
    for results in experiments:
        groups = UserGroups(results)
        of_gaps = [table.as_text(results) for table in groups.gap_tables()]
        tables += [*of_gaps, *(table.as_text(results) for table in groups.group_tables())]
        gaps += of_gaps
        rows += groups.rows()
    write_all_formats(paths, tables, COLUMNS, rows, for_latex=gaps)


def _over_seeds(means: Sequence[Mapping[str, Any]]) -> Mean:
    """The mean of the errors is no smaller than the error of users' means over seeds."""
    value, error = (
        statistics.fmean(mean[key] for mean in means) for key in ("value", "standard_error")
    )
    return Mean(means[0]["users"], value, error)


def _mean_cell(mean: Mean | None) -> Cell:
    if not mean:
        return Cell(MISSING)
    if mean.users < FEWEST_USERS:
        return Cell(f"{mean.value:.4f}", ["too few users"], "quiet")
    margin = _margin(mean.error, mean.users)
    return Cell(f"{mean.value:.4f}", [f"{mean.value - margin:.4f} to {mean.value + margin:.4f}"])


def _margin(error: float, users: int, comparisons: int = 1) -> float:
    return error * float(stdtrit(users - 1, 1 - LEVEL / 2 / comparisons))
