"""A table for each metric, ours beside the paper's."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from moregin.files.atomic import PathLike, read_json
from moregin.files.output import write_spreadsheet
from moregin.report.names import TABLES, method_label
from moregin.report.paper import comparability_note, compare
from moregin.report.results import Results
from moregin.report.sheets import Sheet, write_latex, write_markdown

KEYS = ["dataset", "engine", "model", "reranker"]
CELL_COLUMNS = [*KEYS, "value", "sd", "seeds", "paper", "difference", "verdict", "title"]


def write_metrics(path: PathLike, studies: Sequence[Results]) -> None:
    rows = (
        [results.name, *row, reranker, run["seed"], metric, value]
        for results in studies
        for row, runs in results.runs.items()
        for reranker in results.rerankers
        for run in runs
        for metric, value in run["rerankers"][reranker]["metrics"].items()
    )
    write_spreadsheet(path, [*KEYS, "seed", "metric", "value"], rows)


def write_tables(folder: Path, studies: Sequence[Results]) -> None:
    for metric, (file, _) in TABLES.items():
        sheets = [metric_sheet(results, metric) for results in studies]
        write_markdown(folder / f"{file}.md", sheets)
        write_latex(folder / f"{file}.tex", sheets)
        cells = (cell for results in studies for cell in _cells(results, metric))
        write_spreadsheet(folder / f"{file}.csv", CELL_COLUMNS, cells)


def write_trade_off(
    path: PathLike, headings: Sequence[Mapping[str, Any]], sweeps: Sequence[str]
) -> None:
    titles = {heading["name"]: heading["title"] for heading in headings}
    rows = (
        [sweep["study"], sweep["engine"], sweep["model"], sweep["seed"], point["weight"]]
        + [*(point[metric] for metric in TABLES), titles[sweep["study"]]]
        for sweep in map(read_json, sweeps)
        for point in sweep["points"]
    )
    write_spreadsheet(path, [*KEYS[:3], "seed", "weight", *TABLES, "title"], rows)


def metric_sheet(results: Results, metric: str) -> Sheet:
    rows = []
    for row in results.runs:
        ours = [results.shown(row, reranker, metric) for reranker in results.rerankers]
        rows.append([row.model, row.engine, *ours])
        compared = [compare(results, row, reranker, metric) for reranker in results.rerankers]
        if any(compared):
            rows.append(
                ["", "paper", *(f"{cell.printed:.4f}" if cell else "" for cell in compared)]
            )
    return Sheet(
        f"{results.title}: {TABLES[metric][1]}",
        f"{results.method_note()} {comparability_note(results)}".strip(),
        ["Model", "From", *map(method_label, results.rerankers)],
        rows,
        text_columns=2,
        last_apart=results.rerankers[-1] == "Joint",
    )


def _cells(results: Results, metric: str) -> Iterator[list[Any]]:
    for row in results.runs:
        for reranker in results.rerankers:
            cell, spread = (
                compare(results, row, reranker, metric),
                results.spread(row, reranker, metric),
            )
            ours = (
                f"{results.mean(row, reranker, metric):.4f}",
                "" if spread is None else f"{spread:.4f}",
            )
            # The difference is a number, so that its minus sign is not taken for a formula.
            paper = (
                (f"{cell.printed:.4f}", round(cell.difference, 4) + 0, cell.verdict)
                if cell
                else [""] * 3
            )
            yield [results.name, *row, reranker, *ours, len(results.seeds), *paper, results.title]
