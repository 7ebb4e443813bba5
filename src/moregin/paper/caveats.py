"""This module says what a verdict depends on, so that the page can say it beside the verdict."""

import statistics
from collections.abc import Iterator

from moregin.paper import claims
from moregin.paper.claims import Verdict
from moregin.report.page import Section
from moregin.report.results import Results, Row
from moregin.report.wording import Finding, listed, some_of

UNTRIED = (
    "This run made no lists for all genres, on which the verdict can be the opposite. The target "
    "“sensitivity” makes them."
)


def caveats_of(verdict: Verdict, section: Section) -> Iterator[Finding]:
    """Yield each warning, setting and counting of genres that bears on a verdict."""
    claim, results = verdict.claim, section.results
    if verdict.uncounted:
        own = [
            f"{model} ({figure}, so {'true' if holds else 'false'})"
            for model, (holds, figure) in verdict.uncounted.items()
        ]
        why = "A model that ranks no better than chance has no accuracy to lose."
        yield Finding("Not counted:", f"{listed(own)}. {why}")
    if claim is claims.FAIR:
        if results.paper["summary"]:
            yield Finding("The continents:", results.paper["summary"])
        if worse := exposure_text(section):
            yield Finding("Rank is not counted.", worse)
    if uncounted := section.description["items_with_uncounted_categories"]:
        lead = "Only an item's first genre counts."
        if claim is claims.CALIBRATED:
            several = f"{uncounted:,} of {section.description['items']:,} items have more."
            yield Finding(lead, f"{several} {all_genres_text(results)} {UNTRIED}")
        elif claim is claims.CHEAP:
            yield Finding(lead, UNTRIED)
    if claim is claims.CHEAP:
        yield Finding(
            "This is not the usual nDCG.", "It is blind to relevant items that a list misses."
        )
    if settings := [text for name, text in results.paper["departures"] if name in claim.needs]:
        yield Finding("Not the paper's settings:", f"{'; '.join(settings)}.")
    yield from section.warnings(sources=claim.needs)


def all_genres_text(results: Results) -> str:
    """Judge the claim on ΔGenre again, on the same lists, with all of an item's genres counted."""

    def holds(row: Row) -> bool:
        def recounted(method: str, _: str) -> float:
            runs = results.details[row]
            return statistics.fmean(run["gaps_with_all_categories"][method] for run in runs)

        return claims.CALIBRATED.check(recounted)[0]

    held, total = sum(map(holds, results.rows)), len(results.rows)
    true_for = "only " * (0 < held < total) + some_of(held, total)
    return f"With all genres counted in the same lists, the claim on genres is true for {true_for}."


def exposure_text(section: Section) -> str:
    """Say for how many models MOReGIn makes exposure less fair, if for any."""
    results = section.results
    worse = [
        row for row in results.rows if section.choice(row).is_worse("MOReGIn", "delta_exposure")
    ]
    if not worse:
        return ""
    return (
        "Where a higher rank counts for more (ΔExposure), MOReGIn is less fair than no re-ranking "
        f"for {some_of(len(worse), len(results.rows))}."
    )
