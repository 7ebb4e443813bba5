"""A table for each metric, and the long table of all values."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from moregin.files.atomic import PathLike
from moregin.files.output import write_spreadsheet
from moregin.report.results import ORIGINS, Comparison, Record, Results
from moregin.report.text_tables import TextTable, write_all_formats

KEYS = list(Record._fields[:4])
CELL_COLUMNS = [*KEYS, "value", "sd", "seeds", "paper", "difference", "verdict", "title", "cause"]


def write_metrics(path: PathLike, experiments: Sequence[Results]) -> None:
    """Write the long table of all experiments."""
    records = (record for results in experiments for record in results.table)
    write_spreadsheet(path, Record._fields, records)


def write_tables(folder: Path, experiments: Sequence[Results]) -> None:
    """Write each file of tables as Markdown, LaTeX and CSV, with a part for each experiment."""
    parts: dict[str, list[tuple[Results, str]]] = {}
    for results in experiments:
        for metric, about in {**results.metrics, **results.unshown, **results.left_out}.items():
            parts.setdefault(about["file"], []).append((results, metric))
    for file, in_file in parts.items():
        tables = [metric_table(*part) for part in in_file]
        if len({metric for _, metric in in_file}) > 1:
            for at, (results, metric) in enumerate(in_file):
                tables[at] = replace(tables[at], label=f"{results.name}:{metric}")
        cells = [cell for part in in_file for cell in _cells(*part)]
        paths = [folder / f"{file}.{ending}" for ending in ("md", "csv", "tex")]
        write_all_formats(paths, tables, [*CELL_COLUMNS, "metric"], cells)


def write_trade_off(
    path: PathLike,
    titles: Mapping[str, str],
    metrics: Sequence[str],
    sweeps: Sequence[Mapping[str, Any]],
) -> None:
    """Write a row for each point of each trade-off curve."""
    rows = (
        [sweep[key] for key in ("experiment", "engine", "model", "seed")]
        + [point.get(key) for key in ("weight", *metrics)]
        + [titles[sweep["experiment"]], sweep["reranker"]]
        + [", ".join(f"{name}: {value}" for name, value in point["settings"].items())]
        for sweep in sweeps
        for point in sweep["points"]
    )
    header = [*KEYS[:3], "seed", "weight", *metrics, "title", "reranker", "settings"]
    write_spreadsheet(path, header, rows)


def metric_table(results: Results, metric: str) -> TextTable:
    """Lay out one metric. Under a row stand its published values and verdicts, if it has any."""
    if metric in results.left_out:
        title = f"{results.title}: {results.left_out[metric]['title']}"
        note = "Not measured: the items lack a column that it needs."
        return TextTable(title, note, ["Model"], [], label=results.name)
    rows, causes = [], results.causes(metric)

    def verdict(cell: Comparison) -> str:
        return f"{cell.verdict} ({causes.index(cell.cause) + 1})" if cell.cause else cell.verdict

    for row in results.rows:
        ours = [results.shown(row, reranker, metric) for reranker in results.rerankers]
        rows.append([row.model, ORIGINS[row.engine], *ours])
        cells = [results.comparisons.get((row, name, metric)) for name in results.rerankers]
        if any(cells):
            rows.append(["", "paper", *(f"{cell.printed:.4f}" if cell else "" for cell in cells)])
            rows.append(["", "verdict", *(verdict(cell) if cell else "" for cell in cells)])
    # LaTeX numbers its tables itself.
    unnumbered = results.table_title(metric).removeprefix(results.about(metric).get("number", ""))
    notes = results.remarks.get(metric), results.method_note([metric]), results.caveat
    return TextTable(
        f"{results.title}: {results.table_title(metric)}",
        " ".join(filter(None, notes)),
        ["Model", "From", *results.rerankers],
        rows,
        text_columns=2,
        footnotes=causes,
        caption=f"{results.title}: {unnumbered}",
        label=results.name,
    )


def _cells(results: Results, metric: str) -> Iterator[list[Any]]:
    for row in results.rows:
        for reranker in results.rerankers:
            if not results.values(row, reranker, metric):
                continue
            spread = results.spread(row, reranker, metric)
            ours = [f"{results.mean(row, reranker, metric):.4f}"]
            ours.append("" if spread is None else f"{spread:.4f}")
            cell = results.comparisons.get((row, reranker, metric))
            *paper, cause = (
                (f"{cell.printed:.4f}", round(cell.difference, 4) + 0, cell.verdict, cell.cause)
                if cell
                else ("", "", "", "")
            )
            keys = results.name, *row, reranker
            yield [*keys, *ours, len(results.seeds), *paper, results.title, cause, metric]
