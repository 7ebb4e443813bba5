"""The table of results for a paper: the chosen models, re-rankers and metrics, with their tests."""

import itertools
import math
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from moregin.metrics.significance import LEVEL
from moregin.report.latex_text import RAISED
from moregin.report.results import Results, Row
from moregin.report.side_by_side import Entry, Line, Part, SideBySide
from moregin.report.text_tables import LINE_WIDTH, plain
from moregin.report.wording import capitalized, counted, listed

BASELINE_MARK = "†"
HEADLINE_LINES, HEADLINE_METRICS = 30, 8

Tests = Sequence[Mapping[str, Any]]
Cell = tuple[Row, str, str]


def results_table(experiments: Sequence[Results], tests: Tests) -> SideBySide:
    """Return the table of these datasets. `tests` are those of significance.json."""
    tests = [test for test in tests if test["in_table"]]
    tabled = [results.tabled() for results in experiments]
    marks = _marks(tabled)
    metrics = list(dict.fromkeys(metric for results in tabled for metric in results.metrics))
    columns = ["engine", "model", "reranker", *metrics]
    columns += [f"{metric}:{what}" for what in ("sd", "p_holm") for metric in metrics]
    parts = [_part(results, tests, marks) for results in tabled]
    note = _tests_note(tabled, tests, marks)
    return SideBySide("Results", ["Model", "Re-ranker"], parts, columns, note, _legend(tabled))


def headline(results: Results, tests: Tests) -> str:
    """Return as much of a dataset's table as suits a terminal, and say what is left out."""
    whole = results.tabled()
    models = list(dict.fromkeys(row.model for row in whole.rows))
    lines_each = len(whole.rerankers) * len(whole.rows) // len(models)
    n_models, metrics = max(HEADLINE_LINES // lines_each, 1), list(whole.metrics)
    layout = {"models": models[:n_models], "metrics": metrics[:HEADLINE_METRICS]}
    table = results_table([replace(whole, layout=layout)], tests).text_table()
    lines = [textwrap.fill(f"{table.title}. {table.note}", LINE_WIDTH), "", plain(table)]
    if left_out := [*models[n_models:], *metrics[HEADLINE_METRICS:]]:
        lines.append(f"Not shown here: {', '.join(left_out)}")
    return "\n".join(lines)


def _part(results: Results, tests: Tests, marks: Mapping[str, str]) -> Part:
    p_values: dict[Cell, dict[str, float]] = {}
    for test in (test for test in tests if test["dataset"] == results.name):
        cell = Row(test["engine"], test["model"]), test["reranker"], test["metric"]
        p_values.setdefault(cell, {})[test["against"]] = test["p_holm"]
    best, baseline = set(_best_cells(results)), _common_baseline(results)
    lines: dict[Line, list[Entry]] = {}
    records = []
    for row, reranker in results.lines:
        entries, record = [], {**row._asdict(), "reranker": reranker}
        for metric in results.metrics:
            cell = row, reranker, metric
            tested = p_values.get(cell, {})
            signs = "".join(mark for rival, mark in marks.items() if tested.get(rival, 1) < LEVEL)
            entries.append(Entry(results.shown(*cell), cell in best, signs))
            record[metric] = results.mean(*cell) if results.values(*cell) else None
            record[f"{metric}:sd"] = results.spread(*cell)
            record[f"{metric}:p_holm"] = tested.get(baseline)
        lines[*row, reranker] = entries
        records.append(record)
    among = " for each model" if len(results.rerankers) > 1 else ""
    sentences = [
        results.data and f"The data is {results.data}.",
        results.lists_sentence(""),
        *results.method_sentences(results.metrics),
        *(results.remarks.get(metric, "") for metric in results.metrics),
        f"Arrows show which way is better, and the best value{among} is bold.",
    ]
    headings = list(map(results.heading, results.metrics))
    return Part(results, headings, lines, sentences, records)


def _best_cells(results: Results) -> Iterator[Cell]:
    """Compare the printed means of each model's re-rankers, or if there is one, of the models."""
    groups = [[row] for row in results.rows] if len(results.rerankers) > 1 else [results.rows]
    for rows, metric in itertools.product(groups, results.metrics):
        cells = [(row, name, metric) for row, name in results.lines if row in rows]
        yield from results.best_keys(metric, {cell: results.mean(*cell) for cell in cells})


def _marks(experiments: Sequence[Results]) -> dict[str, str]:
    """Give a mark to each re-ranker that others are tested against, the same in all datasets."""
    baseline = next(filter(None, map(_common_baseline, experiments)), "")
    rivals = dict.fromkeys(
        name
        for results in experiments
        for name in results.rerankers
        if name != baseline and any(name == rival for _, rival in results.pairs)
    )
    letters = (letter + "'" * primes for primes in itertools.count() for letter in RAISED)
    return {baseline: BASELINE_MARK} | dict(zip(rivals, letters, strict=False))


def _tests_note(experiments: Sequence[Results], tests: Tests, marks: Mapping[str, str]) -> str:
    """Say what each mark means, and which tests Holm's correction covers."""
    sizes = Counter(test["dataset"] for test in tests)
    if not (tested := [results for results in experiments if sizes[results.name]]):
        return "No difference is tested for significance."
    pairs = [pair for results in tested for pair in results.pairs]
    every_pair = all(len(each.pairs) == math.comb(len(each.rerankers), 2) for each in tested)
    rivals = []
    for rival, mark in marks.items():
        if names := dict.fromkeys(name for name, other in pairs if other == rival):
            for_all = every_pair or all(_common_baseline(results) == rival for results in tested)
            rivals.append(f"{rival} ({mark}{'' if for_all else f', tested for {listed(names)}'})")
    seeded = any(len(results.seeds) > 1 for results in tested)
    values = "users' means over seeds" if seeded else "users"
    note = (
        f"A mark shows a difference from {listed(rivals, 'or')} at p < {LEVEL}, by a two-sided "
        f"paired t-test over {values}."
    )
    if every_pair and len(rivals) > 1:
        note += " Every pair of re-rankers is tested, and marked in one of its two rows."
    if len(experiments) > 1:
        each = listed(f"{sizes[results.name]:,} on {results.title}" for results in experiments)
        note += f" Holm's correction covers each dataset's tests in this table: {each}."
    else:
        note += f" Holm's correction covers the table's {counted(sizes[tested[0].name], 'test')}."
    with_tests = {test["metric"] for test in tests}
    metrics = (pair for results in tested for pair in results.metrics.items())
    if untested := {about["label"]: None for name, about in metrics if name not in with_tests}:
        note += f" Not tested, for want of a value for each user: {', '.join(untested)}."
    return note


def _legend(experiments: Sequence[Results]) -> str:
    """Define the baseline and the metrics, so that the table needs no other text."""
    terms = {}
    for results in experiments:
        if results.baseline in results.rerankers:
            terms[results.baseline] = results.meanings.get(results.baseline)
        terms |= {about["label"]: about.get("meaning") for about in results.metrics.values()}
    return " ".join(f"{capitalized(term)}: {text}" for term, text in terms.items() if text)


def _common_baseline(results: Results) -> str:
    """Return the re-ranker that every other is tested against, if there is one."""
    for name in results.rerankers:
        if sum(rival == name for _, rival in results.pairs) == len(results.rerankers) - 1 > 0:
            return name
    return ""
