"""The tables that the page's findings rest on."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from moregin.metrics.significance import LEVEL
from moregin.report import downloads
from moregin.report.choice import Tests, p_text, verdict_of_test
from moregin.report.page_tables import Cell, Table, offered
from moregin.report.per_user import TEST_COLUMNS, as_rows
from moregin.report.results import MISSING, Results, Row
from moregin.report.tables import metric_table
from moregin.report.wording import capitalized, counted

FACTS_ON_AIMS = ("shortfall", "calibration_shortfall", "misses", "ignored")
NAMED_MISSES = 5


def values_table(results: Results, metric: str) -> Table:
    """Show a metric's cells, each with its published value and the cause of a difference."""
    causes = results.causes(metric)

    def cell(row: Row, reranker: str) -> Cell:
        text = results.shown(row, reranker, metric)
        if not (beside := results.comparisons.get((row, reranker, metric))):
            return Cell(text)
        footnote = causes.index(beside.cause) + 1 if beside.cause else None
        return Cell(
            text, [f"printed {beside.printed:.4f}", beside.verdict], beside.verdict, footnote
        )

    about = results.metrics[metric]
    return Table(
        results.table_title(metric),
        " ".join(filter(None, [about["meaning"], results.method_note([metric]), results.caveat])),
        ["Model", *results.rerankers],
        [
            [_model(results, row), *(cell(row, name) for name in results.rerankers)]
            for row in results.rows
        ],
        footnotes=causes,
        downloads=downloads.of_table(f"{results.name}-{metric}", metric_table(results, metric)),
    )


def tests_tables(results: Results, tests: Tests) -> list[Table]:
    """Show the paired tests. The intervals are not corrected, so only the CSV file has them."""
    tables, results = [], results.tabled()
    note = (
        f"{results.lists_note()} Each cell is a mean difference over users, with the p of a paired "
        f"t-test after Holm's correction for the {counted(len(tests), 'test')} of all metrics in "
        f"the table of results. Bold marks p < {LEVEL}."
    )
    header = ["Pair"] + [str(_model(results, row)) for row in results.rows]
    for metric, about in results.metrics.items():
        if of_metric := [test for key, test in tests.items() if key[3] == metric]:
            title = f"Difference in {about['label']}"
            rows = [
                [Cell(f"{name} against {other}")]
                + [_test_cell(tests.get((row, name, other, metric))) for row in results.rows]
                for name, other in results.pairs
            ]
            values = [TEST_COLUMNS, *as_rows(of_metric)]
            tables.append(
                offered(results, f"tests-{metric}", title, note, header, rows, values=values)
            )
    return tables


def _test_cell(test: Mapping[str, Any] | None) -> Cell:
    if not test:
        return Cell(MISSING)
    p, text = test["p_holm"], f"{test['difference']:+.4f}"
    return Cell(text, [verdict_of_test(p)], "best" if p < LEVEL else "", brief=p_text(p))


def shares_tables(results: Results, row: Row, constraints: Sequence[Any]) -> list[Table]:
    """Show each bounded share's target, and what each re-ranker makes of it."""
    tables, rerankers, model = [], results.rerankers_for(row), results.label(row)
    for number, about in enumerate(constraints):
        within, shares, rows = about["within"], about["shares"], []
        for at, share in enumerate(shares):
            label = share["label"] + (f", for {within} {share['users']}" if within else "")
            by_seed = (
                [outcome["shares"][number][at] for outcome in results.outcomes(row, name)]
                for name in rerankers
            )
            rows.append([Cell(label), Cell(_target(share)), *map(_mean_share, by_seed)])
        what = "exposure" if about["measure"] == "exposure" else "the listed items"
        noun = "group" if about["attribute"] == "groups" else about["attribute"]
        scope = f" within {within}" if within else ""
        title = f"Shares of {what} by {noun}{scope}, for {model}"
        if about["stated"]:
            title += f" (entry {number + 1} of fairness)"
        note = results.lists_note()
        if len(shares) < about["count"]:
            note += f" These are the {len(shares)} largest targets, of {about['count']:,}."
        header = [capitalized(noun), "Target", *rerankers]
        tables.append(
            offered(results, f"shares-{model}-{number + 1}", title, note, header, rows, 2)
        )
    return tables


def _target(share: Mapping[str, Any]) -> str:
    low, high = share["low"], share["high"]
    if low == high:
        return f"{low:.2%}"
    bounds = {f"at least {low:.2%}": low > 0, f"at most {high:.2%}": high < 1}
    return ", ".join(bound for bound, binds in bounds.items() if binds)


def _mean_share(by_seed: Sequence[float | None]) -> Cell:
    known = [share for share in by_seed if share is not None]
    return Cell(f"{statistics.fmean(known):.2%}" if known else MISSING)


def aims_tables(results: Results) -> list[Table]:
    """Show what the recount of each re-ranker's aims found, if any has aims."""
    rows = [
        [Cell(reranker), Cell(results.label(row)), *_aims_cells(facts)]
        for reranker in results.rerankers
        for row, facts in _first_facts(results, reranker).items()
        if facts.keys() & FACTS_ON_AIMS
    ]
    header = [
        "Re-ranker",
        "Model",
        "Missed shares",
        "Ignored",
        "Shortfall",
        "Calibration shortfall",
    ]
    title, note = "Aims, recounted from the lists", results.lists_note(results.seeds[:1])
    return [offered(results, "aims", title, note, header, rows, 4)] if rows else []


def _aims_cells(facts: Mapping[str, Any]) -> list[Cell]:
    largest_first = sorted(facts.get("misses", {}).items(), key=lambda miss: -abs(miss[1]))
    misses = [f"{name}: {by:+.2g}" for name, by in largest_first]
    shortfalls = (facts.get(name) for name in ("shortfall", "calibration_shortfall"))
    return [
        Cell(str(len(misses) or "none"), misses[:NAMED_MISSES], brief="".join(misses[:1]))
        if "misses" in facts
        else Cell(MISSING),
        Cell("; ".join(facts.get("ignored", ["none"]))),
        *(Cell(MISSING if value is None else f"{value:.4f}") for value in shortfalls),
    ]


def facts_tables(results: Results) -> list[Table]:
    """Show the other numbers that each re-ranker reports."""
    tables, note = [], results.lists_note(results.seeds[:1])
    for reranker in results.rerankers:
        reported = _first_facts(results, reranker)
        names = [
            name
            for name in next(iter(reported.values()))
            if name not in FACTS_ON_AIMS
            and all(isinstance(facts.get(name), int | float | None) for facts in reported.values())
        ]
        rows = [
            [Cell(results.label(row))]
            + [Cell("none" if facts.get(name) is None else f"{facts[name]:.6g}") for name in names]
            for row, facts in reported.items()
        ]
        if names:
            title = f"What {reranker} reports"
            tables.append(offered(results, reranker, title, note, ["Model", *names], rows))
    return tables


def _first_facts(results: Results, reranker: str) -> dict[Row, Mapping[str, Any]]:
    outcomes = {row: results.outcomes(row, reranker) for row in results.rows}
    return {row: by_seed[0]["facts"] for row, by_seed in outcomes.items() if by_seed}


def _model(results: Results, row: Row) -> Cell:
    return Cell(results.label(row), ["no better than chance"] if row in results.like_chance else [])
