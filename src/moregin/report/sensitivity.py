"""Which conclusions survive the method's other readings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from moregin.report.claims import CLAIMS, verdicts
from moregin.report.names import TABLES
from moregin.report.results import Results
from moregin.report.sheets import Sheet
from moregin.report.tables import metric_sheet

COLUMNS = ["dataset", "reading", "engine", "model", "reranker", "metric", "value", "title"]


def sensitivity(studies: Sequence[Results]) -> tuple[list[Sheet], list[list[Any]]]:
    """For each dataset the claims under each reading, then each reading's tables; and all values."""
    by_dataset: dict[str, dict[str, Results]] = {}
    for results in studies:
        dataset, _, reading = results.name.partition("/sensitivity/")
        by_dataset.setdefault(dataset, {})[reading or "as configured"] = results
    sheets = [_claims_sheet(readings) for readings in by_dataset.values()]
    rows = []
    for dataset, readings in by_dataset.items():
        for reading, results in readings.items():
            titled = replace(results, title=f"{results.title}, {reading}", paper=None)
            sheets += [metric_sheet(titled, metric) for metric in list(TABLES)[:4]]
            rows += [
                [
                    dataset,
                    reading,
                    *row,
                    reranker,
                    metric,
                    results.mean(row, reranker, metric),
                    results.title,
                ]
                for row in results.runs
                for reranker in results.rerankers
                for metric in TABLES
            ]
    return sheets, rows


def _claims_sheet(readings: dict[str, Results]) -> Sheet:
    found = [verdicts(results) for results in readings.values()]
    rows = []
    for claim, *under_each in zip(CLAIMS, *found, strict=True):
        cells = [
            f"{verdict.outcome} ({sum(holds for holds, _ in verdict.models.values())}/{len(verdict.models)})"
            for verdict in under_each
        ]
        same = len({verdict.outcome for verdict in under_each}) == 1
        rows.append([claim.statement, *cells, "yes" if same else "no"])
    first = next(iter(readings.values()))
    note = f"{first.method_note()} In brackets: the models for which the claim is true."
    header = ["Claim", *readings, "Verdict survives"]
    return Sheet(f"{first.title}: the claims under other readings", note, header, rows, len(header))
