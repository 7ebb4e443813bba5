"""The tables of the aims: which re-ranker meets which, and each share beside its bounds."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from moregin.metrics.shares import RELATIVE_SLACK, SLACK
from moregin.report.aims import Aim, bounds, percent
from moregin.report.choice import Choice
from moregin.report.names import ACCURACY
from moregin.report.page_tables import Cell, Table, offered
from moregin.report.results import MISSING, UNPRINTED, Row
from moregin.report.wording import capitalized, counted, how_many, listed

RULE = (
    "A floor or a cap must hold outright, and an exact target to within an item or "
    f"{100 * SLACK:g} percentage points (or {RELATIVE_SLACK:.0%} of the target, if that is less)."
)

Outcomes = Sequence[Mapping[str, Any]]


def aims_table(aims: Sequence[Aim], rows: Sequence[Row], choice: Choice) -> Table:
    """Say of each re-ranker whether it meets each aim on these rows, and what `choice` finds it costs."""
    results, one_model = choice.results, len(rows) == 1
    # The primary metric comes first among the metrics, and may be no measure of accuracy.
    accuracies = [name for name, about in results.metrics.items() if about["aspect"] == ACCURACY]
    costs = [results.calibration, results.accuracy, *accuracies[:1]]
    metrics = [metric for metric in dict.fromkeys(costs) if metric in results.metrics]
    header = ["Re-ranker", *(f"{aim.number}. {aim.name}" for aim in aims)]
    header += [capitalized(results.heading(metric)) for metric in metrics]
    lines = [
        [Cell(name, ["not re-ranked"] * (name == results.baseline))]
        + [_verdict(aim, listing, name) for aim in aims]
        + [choice.cell(name, metric) for metric in metrics]
        for name in results.rerankers
        if (listing := [row for row in rows if results.outcomes(row, name)])
    ]
    models = listed(map(results.label, rows))
    sentences = [results.lists_note()]
    if aims:
        seeds = ", at every seed" * (len(results.seeds) > 1)
        sentences.append(f"Aims are recounted from the lists of {models}{seeds}. {RULE}")
    if not one_model:
        sentences.append(f"Each metric is {'for ' * (len(choice.rows) == 1)}{choice.subject}.")
    title = "Which re-ranker meets the aims, and at what cost" + f", for {models}" * one_model
    table = Table(title, " ".join([*sentences, choice.legend]), header, lines, 1 + len(aims))
    return offered(results, f"aims-{models}" if one_model else "aims", table, rows)


def _verdict(aim: Aim, rows: Sequence[Row], name: str) -> Cell:
    by_row = {row: aim.outcomes(row, name) for row in rows}
    missing = [row for row in rows if not all(each["met"] for each in by_row[row])]
    ignored = all(each["ignored"] for outcomes in by_row.values() for each in outcomes)
    facts = ["does not aim at it"] * (ignored and name != aim.results.baseline)
    if not missing:
        return Cell("✓ met", facts, "holds")
    remarks = [*_where(aim, by_row, missing), *_worst_miss(aim, by_row), *_harm(aim, rows, name)]
    if len(missing) < len(rows):
        return Cell(
            f"met for {how_many(len(rows) - len(missing), len(rows))}", remarks + facts, "partly"
        )
    return Cell("✗ missed", remarks + facts, "fails")


def _where(aim: Aim, by_row: Mapping[Row, Outcomes], missing: Sequence[Row]) -> Iterator[str]:
    """Say for which models and at how many seeds an aim is missed."""

    def seeds(row: Row) -> str:
        missed, total = sum(not each["met"] for each in by_row[row]), len(by_row[row])
        return f" at {missed} of {total} seeds" * (missed < total)

    if len(by_row) == 1:
        yield from filter(None, [seeds(missing[0]).strip()])
    elif len(missing) == len(by_row) and not any(map(seeds, missing)):
        yield f"for {how_many(len(missing), len(by_row))}"
    else:
        yield f"missed for {listed(aim.results.label(row) + seeds(row) for row in missing)}"


def _worst_miss(aim: Aim, by_row: Mapping[Row, Outcomes]) -> Iterator[str]:
    missed = [each for outcomes in by_row.values() for each in outcomes if not each["met"]]
    outcome = max(missed, key=lambda each: each["disparity"])
    at_worst = "at worst, " * (len({each["disparity"] for each in missed}) > 1)
    if not (worst := outcome["worst"]):
        yield f"{at_worst}shares off by under an item each add up to {outcome['disparity']:.2g}"
        return
    share = percent(worst["share"], (0, worst["low"], worst["high"]))
    yield f"{at_worst}{aim.share_name(worst)} gets {share} (aim: {bounds(worst)})"
    if outcome["misses"] > 1:
        yield f"with {counted(outcome['misses'] - 1, 'more share')} off"


def _harm(aim: Aim, rows: Sequence[Row], name: str) -> Iterator[str]:
    """Name the models for which a re-ranker ends further from an aim than the baseline, at any seed."""
    results = aim.results
    harmed = [
        results.label(row)
        for row in rows
        if any(
            not after["met"] and after["disparity"] > before["disparity"] + UNPRINTED
            for before, after in zip(
                aim.outcomes(row, results.baseline), aim.outcomes(row, name), strict=False
            )
        )
    ]
    if harmed:
        yield f"worse than {results.baseline}" + f" for {listed(harmed)}" * (len(rows) > 1)


def shares_table(aim: Aim, row: Row) -> Table:
    """Show each share's bounds, and what each re-ranker makes of it for one model."""
    results = aim.results
    rerankers, model = results.rerankers_for(row), results.label(row)
    lines = [
        [Cell(aim.share_name(share)), Cell(bounds(share))]
        + [_share_cell(aim.outcomes(row, name), at) for name in rerankers]
        for at, share in enumerate(aim.shares)
    ]
    note = results.lists_note() + " A share is the mean over seeds." * (len(results.seeds) > 1)
    if len(lines) < aim.about["count"]:
        note += f" These are the {len(lines)} largest targets, of {aim.about['count']:,}."
    title = f"{aim.name}: shares of {aim.counted}, for {model}"
    table = Table(title, f"{note} {RULE}", [capitalized(aim.noun), "Aim", *rerankers], lines, 2)
    return offered(results, f"shares-{model}-{aim.number}", table, [row])


def _share_cell(outcomes: Outcomes, at: int) -> Cell:
    known = [each["shares"][at] for each in outcomes if each["shares"][at] is not None]
    cell = Cell(f"{statistics.fmean(known):.2%}" if known else MISSING)
    if not (missed := sum(each["missed"][at] for each in outcomes)):
        return cell
    seeds = f" at {missed} of {len(outcomes)} seeds" * (missed < len(outcomes))
    return replace(cell, remarks=[f"missed{seeds}"], look="fails")
