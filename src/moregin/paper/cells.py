"""The paper's printed cells, with ours beside them."""

import csv
import itertools
from dataclasses import replace
from functools import cache
from pathlib import Path

from moregin.paper.causes import difference_cause
from moregin.paper.claims import broken_in_replay
from moregin.report.results import Comparison, Results, Row

NEAR_SHARE, NEAR_DEVIATIONS = 0.1, 2
UNVERIFIED = (
    "The comparison with the Songs cells is unverified: moregin was written without the authors' "
    "file, so a difference may come from how it is read."
)


def printed_value(cells: str | None, model: str, reranker: str, metric: str) -> float | None:
    """Return a cell of the paper's `movies` or `songs` tables, if it has that one."""
    return _printed().get((cells or "", model, reranker, metric))


def with_printed_cells(results: Results) -> Results:
    """Add a comparison for each cell that the paper prints, and say if the experiment departs."""
    comparisons = {
        key: _compare(results, printed, *key)
        for key in itertools.product(results.rows, results.rerankers, results.metrics)
        if (printed := printed_value(results.paper["cells"], key[0].model, *key[1:])) is not None
    }
    departures = "; ".join(text for _, text in results.paper["departures"])
    caveats = [f"This is not the paper's experiment: {departures}."] if departures else []
    if results.paper["cells"] == "songs":
        caveats.append(UNVERIFIED)
    caveat = " ".join(caveats) if comparisons else ""
    remarks = broken_in_replay(results) if comparisons else {}
    return replace(results, comparisons=comparisons, caveat=caveat, remarks=remarks)


def _compare(results: Results, printed: float, row: Row, reranker: str, metric: str) -> Comparison:
    ours, spread = results.mean(row, reranker, metric), results.spread(row, reranker, metric)
    if f"{ours:.4f}" == f"{printed:.4f}":
        return Comparison(printed, ours - printed, "exact")
    near = abs(ours - printed) <= max(NEAR_SHARE * printed, NEAR_DEVIATIONS * (spread or 0))
    cause = difference_cause(results, row, reranker, metric)
    return Comparison(printed, ours - printed, "near" if near else "differs", cause)


@cache
def _printed() -> dict[tuple[str, ...], float]:
    with Path(__file__).with_name("paper_tables.csv").open(encoding="utf-8") as file:
        return {tuple(keys): float(value) for *keys, value in list(csv.reader(file))[1:]}
