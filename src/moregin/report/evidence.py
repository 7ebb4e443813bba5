"""The tables that the page's answer rests on."""

from collections.abc import Mapping
from typing import Any

from moregin.metrics.significance import LEVEL
from moregin.report import downloads
from moregin.report.choice import Tests, verdict_of_test
from moregin.report.page_tables import Cell, Table, offered
from moregin.report.per_user import TEST_COLUMNS, as_rows
from moregin.report.results import MISSING, Results, Row
from moregin.report.tables import metric_table
from moregin.report.wording import capitalized, counted, listed


def values_table(results: Results, metric: str) -> Table:
    """Show a metric's cells, each with its published value and the cause of a difference."""
    causes, meaning = results.causes(metric), results.metrics[metric]["meaning"]

    def cell(row: Row, reranker: str) -> Cell:
        text = results.shown(row, reranker, metric)
        if not (beside := results.comparisons.get((row, reranker, metric))):
            return Cell(text)
        footnote = causes.index(beside.cause) + 1 if beside.cause else None
        return Cell(
            text, [f"printed {beside.printed:.4f}", beside.verdict], beside.verdict, footnote
        )

    return Table(
        results.table_title(metric),
        " ".join(filter(None, [meaning, results.method_note([metric]), results.caveat])),
        ["Model", *results.rerankers],
        [
            [_model(results, row), *(cell(row, name) for name in results.rerankers)]
            for row in results.rows
        ],
        footnotes=causes,
        downloads=downloads.of_table(f"{results.name}-{metric}", metric_table(results, metric)),
    )


def tests_tables(results: Results, tests: Tests) -> list[Table]:
    """Show the test of every pair. The intervals are not corrected, so only the CSV file has them."""
    in_table = sum(test["in_table"] for test in tests.values())
    note = (
        f"{results.lists_note()} A cell is the first re-ranker's mean over users minus the "
        f"second's, with the p of a paired t-test. Bold marks p < {LEVEL}. Holm's correction covers "
    )
    if 0 < in_table < len(tests):
        note += (
            f"the {counted(in_table, 'test')} that the table of results marks, and for any other "
            f"pair all {len(tests):,}."
        )
    else:
        note += f"the {counted(len(tests), 'test')} of all metrics."
    header, tables = ["Pair"] + [results.label(row) for row in results.rows], []
    for metric, about in results.metrics.items():
        of_metric = {key: test for key, test in tests.items() if key[3] == metric}
        pairs = dict.fromkeys(key[1:3] for key in of_metric)
        rows = [
            [Cell(f"{name} against {other}")]
            + [_test_cell(tests.get((row, name, other, metric))) for row in results.rows]
            for name, other in sorted(pairs, key=lambda pair: results.rerankers.index(pair[1]))
        ]
        if rows:
            table = Table(f"Difference in {about['label']}", note, header, rows)
            values = [TEST_COLUMNS[:-1], *(row[:-1] for row in as_rows([*of_metric.values()]))]
            tables.append(offered(results, f"tests-{metric}", table, values=values))
    return tables


def _test_cell(test: Mapping[str, Any] | None) -> Cell:
    if not test:
        return Cell(MISSING)
    p = test["p_holm"]
    return Cell(f"{test['difference']:+.4f}", [verdict_of_test(p)], "best" if p < LEVEL else "")


def seeds_table(results: Results, metric: str) -> Table | None:
    """Show a metric at each seed, if any value varies."""
    varying = [
        row
        for row in results.rows
        if any(results.spread(row, name, metric) for name in results.rerankers)
    ]
    if not varying:
        return None
    lines = []
    for row in varying:
        by_reranker = [results.values(row, name, metric) for name in results.rerankers]
        lines += [
            [Cell(f"{results.label(row)}, seed {seed}")]
            + [Cell(f"{values[at]:.4f}" if values else MISSING) for values in by_reranker]
            for at, seed in enumerate(results.seeds)
        ]
    note = f"{results.lists_note()} All seeds share one split of the ratings."
    if steady := [results.label(row) for row in results.rows if row not in varying]:
        note += f" Every seed gives the same values for {listed(steady)}."
    title = f"{capitalized(results.metrics[metric]['label'])} at each seed"
    table = Table(title, note, ["Model", *results.rerankers], lines)
    return offered(results, f"seeds-{metric}", table, varying)


def facts_tables(results: Results) -> list[Table]:
    """Show the numbers that each re-ranker reports on its own work, at the first seed."""
    tables, note = [], results.lists_note(results.seeds[:1])
    for reranker in results.rerankers:
        outcomes = {row: results.outcomes(row, reranker) for row in results.rows}
        reported = {row: by_seed[0]["facts"] for row, by_seed in outcomes.items() if by_seed}
        names = [
            name
            for name in next(iter(reported.values()))
            if all(isinstance(facts.get(name), int | float | None) for facts in reported.values())
        ]
        rows = [
            [Cell(results.label(row))]
            + [Cell("none" if facts.get(name) is None else f"{facts[name]:.6g}") for name in names]
            for row, facts in reported.items()
        ]
        if names:
            header = ["Model", *(capitalized(name.replace("_", " ")) for name in names)]
            table = Table(f"What {reranker} reports", note, header, rows)
            tables.append(offered(results, f"facts-{reranker}", table))
    return tables


def _model(results: Results, row: Row) -> Cell:
    return Cell(results.label(row), ["no better than chance"] if row in results.like_chance else [])
