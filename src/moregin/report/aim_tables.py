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
from moregin.report.results import MISSING, UNPRINTED, Results, Row
from moregin.report.wording import capitalized, counted, how_many, listed

RULE = (
    "A floor or a cap must hold outright, and an exact target to within an item or "
    f"{100 * SLACK:g} percentage points (or {RELATIVE_SLACK:.0%} of the target, if that is less)."
)

MOST_SHARES = 48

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
        [_reranker(results, name, listing, rows)]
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
    title = (
        "Which re-ranker meets the aims, and at what cost" if aims else "What each re-ranker costs"
    )
    title += f", for {models}" * one_model
    table = Table(title, " ".join([*sentences, choice.legend]), header, lines, 1 + len(aims))
    return offered(results, f"aims-{models}" if one_model else "aims", table, rows)


def _reranker(results: Results, name: str, listing: Sequence[Row], rows: Sequence[Row]) -> Cell:
    if len(listing) < len(rows):
        return Cell(name, [f"only for {listed(map(results.label, listing))}"])
    return Cell(name, ["not re-ranked"] * (name == results.baseline))


def _verdict(aim: Aim, rows: Sequence[Row], name: str) -> Cell:
    by_row = {row: aim.outcomes(row, name) for row in rows}
    missing = [row for row in rows if not all(each["met"] for each in by_row[row])]
    ignored = all(each["ignored"] for outcomes in by_row.values() for each in outcomes)
    facts = ["does not aim at it"] * (ignored and name != aim.results.baseline)
    if not missing:
        return Cell("✓ met", facts, "holds")
    remarks = [*_where(aim, by_row, missing), *_harm(aim, rows, name), *_worst_miss(aim, by_row)]
    met = len(rows) - len(missing)
    text = f"met for {how_many(met, len(rows))}" if met else "✗ missed"
    return Cell(text, remarks + facts, "partly" if met > len(missing) else "fails")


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
    """Name the share that is missed most, with its range over the lists that miss the aim."""
    missed = [(row, each) for row, runs in by_row.items() for each in runs if not each["met"]]
    row, outcome = max(missed, key=lambda pair: max(pair[1]["disparities"]))
    if worst := outcome["worst"]:
        bounded = {key: value for key, value in worst.items() if key != "share"}
        shares, up_to = [worst["share"]], "at worst, " * (len(missed) > 1)
        if bounded in aim.shares:
            at, up_to = aim.shares.index(bounded), ""
            shares = [each["shares"][at] or 0 for _, each in missed]
        apart = 0, worst["low"], worst["high"]
        span = " to ".join(dict.fromkeys(percent(end(shares), apart) for end in (min, max)))
        yield f"{up_to}{aim.share_name(worst)} gets {span} (aim: {bounds(worst)})"
        if more := outcome["misses"] - 1:
            yield f"with {counted(more, 'more share')} off"
    else:
        yield f"shares off by under an item each add up to as much as {max(outcome['disparities']):.2g}"
    if len({row for row, _ in missed}) > 1:
        yield f"furthest for {aim.results.label(row)}"


def _harm(aim: Aim, rows: Sequence[Row], name: str) -> Iterator[str]:
    """Name the models for which any users end further from an aim than before, at any seed."""
    results = aim.results

    def is_harmed(row: Row) -> bool:
        before, after = (
            [value for each in aim.outcomes(row, side) for value in each["disparities"]]
            for side in (results.baseline, name)
        )
        return any(new > old + UNPRINTED for old, new in zip(before, after, strict=False))

    if harmed := [results.label(row) for row in rows if is_harmed(row)]:
        where = " in some group of users" * bool(aim.about["within"])
        yield f"worse than {results.baseline}{where}" + f" for {listed(harmed)}" * (len(rows) > 1)


def shares_table(aim: Aim, row: Row) -> Table:
    """Show each share's bounds, and what each re-ranker makes of it for one model."""
    results = aim.results
    rerankers, model = results.rerankers_for(row), results.label(row)
    lines = [
        [Cell(aim.share_name(aim.shares[at])), Cell(bounds(aim.shares[at]))]
        + [_share_cell(aim.outcomes(row, name), at) for name in rerankers]
        for at in aim.most_missed([row], MOST_SHARES)
    ]
    note = results.lists_note() + " A share is the mean over seeds." * (len(results.seeds) > 1)
    if len(lines) < aim.about["count"]:
        note += f" {aim.selection(len(lines))}"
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
