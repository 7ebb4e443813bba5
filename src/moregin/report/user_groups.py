"""The per-user metrics for each group of users, and the gaps between groups."""

import math
import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

from moregin.files.atomic import PathLike
from moregin.report.results import Results, Row
from moregin.report.text_tables import TextTable, write_all_formats

COLUMNS = [
    *("dataset", "engine", "model", "reranker", "attribute", "group", "metric"),
    *("users", "value", "gap", "title"),
]


class Cell(NamedTuple):
    """One group's mean of one metric, as a mean over seeds."""

    users: int
    value: float


class UserGroups:
    """One experiment's results for its groups of users."""

    def __init__(self, results: Results) -> None:
        self._results = results
        by_seed: dict[tuple[str, str, Row, str], dict[str, list[Any]]] = {}
        for row in results.rows:
            for reranker in results.rerankers:
                for outcome in results.outcomes(row, reranker):
                    for mean in outcome["user_groups"]:
                        key = mean["metric"], mean["attribute"], row, reranker
                        by_seed.setdefault(key, {}).setdefault(mean["group"], []).append(mean)
        self._cells = {
            key: {
                group: Cell(means[0]["users"], statistics.fmean(mean["value"] for mean in means))
                for group, means in groups.items()
            }
            for key, groups in by_seed.items()
        }
        self._attributes = list(dict.fromkeys(key[1] for key in self._cells))
        shown = {key[0] for key in self._cells} & results.metrics.keys()
        leading = dict.fromkeys([results.accuracy, results.calibration])
        self._shown = [name for name in leading if name in shown]

    def rows(self) -> list[list[Any]]:
        """Return every metric's cells under `COLUMNS`."""
        name, title = self._results.name, self._results.title
        return [
            [name, *row, reranker, attribute, group, metric, *cell, _gap(groups), title]
            for (metric, attribute, row, reranker), groups in self._cells.items()
            for group, cell in groups.items()
        ]

    def gap_tables(self) -> list[TextTable]:
        """Return a table of the gaps in accuracy, and one of those in miscalibration."""
        results, tables = self._results, []
        for metric in self._shown:
            rows = [
                [attribute, results.label(row)]
                + [
                    f"{_gap(cells):.4f}" if cells else ""
                    for cells in self._across(metric, attribute, row)
                ]
                for attribute in self._attributes
                for row in results.rows
            ]
            title = f"gap in {results.metrics[metric]['label']} between groups of users"
            tables.append(self._table(title, ["Users by", "Model"], rows))
        return tables

    def group_tables(self) -> list[TextTable]:
        """Return a table of each group's accuracy, and one of its miscalibration, by attribute."""
        return [
            self._table(
                f"{self._results.metrics[metric]['label']} of the users by {attribute}",
                ["Model", "Group", "Users"],
                [
                    line
                    for row in self._results.rows
                    for line in self._lines(metric, attribute, row)
                ],
            )
            for attribute in self._attributes
            for metric in self._shown
        ]

    def _lines(self, metric: str, attribute: str, row: Row) -> list[list[str]]:
        across = self._across(metric, attribute, row)
        sizes = {group: cell.users for cells in across for group, cell in cells.items()}
        return [
            [self._results.label(row), group, f"{users:,}"]
            + [f"{cells[group].value:.4f}" if group in cells else "" for cells in across]
            for group, users in _numbers_in_order(sizes)
        ]

    def _across(self, metric: str, attribute: str, row: Row) -> list[dict[str, Cell]]:
        """Return the cells of each re-ranker."""
        rerankers = self._results.rerankers
        return [self._cells.get((metric, attribute, row, name), {}) for name in rerankers]

    def _table(self, title: str, keys: list[str], rows: list[list[str]]) -> TextTable:
        results = self._results
        header = [*keys, *results.rerankers]
        return TextTable(f"{results.title}: {title}", results.lists_note(), header, rows, 2)


def write_user_groups(paths: Sequence[PathLike], experiments: Sequence[Results]) -> None:
    """Write Markdown, CSV and LaTeX. The last has only the gaps, since a float cannot be long."""
    each = [UserGroups(results) for results in experiments]
    tables = [table for groups in each for table in groups.gap_tables() + groups.group_tables()]
    gaps = [table for groups in each for table in groups.gap_tables()]
    rows = [row for groups in each for row in groups.rows()]
    write_all_formats(paths, tables, COLUMNS, rows, for_latex=gaps)


def _numbers_in_order(sizes: dict[str, int]) -> list[tuple[str, int]]:
    """Put groups that are numbers, such as ages, in their order. Others keep theirs."""
    return sorted(
        sizes.items(), key=lambda pair: float(pair[0]) if pair[0].isdecimal() else math.inf
    )


def _gap(groups: dict[str, Cell]) -> float:
    values = [cell.value for cell in groups.values()]
    return max(values) - min(values)
