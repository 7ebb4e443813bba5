"""What a verdict depends on, for the page to say beside it."""

from collections.abc import Iterator

from moregin.paper import claims
from moregin.paper.claims import Claim, Verdict
from moregin.report.notes import Note
from moregin.report.page import Section
from moregin.report.results import Results
from moregin.report.wording import how_many


def verdict_caveats(
    verdict: Verdict, section: Section, all_genres: Results | None
) -> Iterator[Note]:
    """Yield each warning, setting and counting of genres that bears on a verdict."""
    claim, results = verdict.claim, section.results
    if verdict.uncounted:
        models = [
            f"{model}, for which it is {'true' if holds else 'false'} ({figure})"
            for model, (holds, figure) in verdict.uncounted.items()
        ]
        why = "A model that ranks no better than chance has no accuracy to lose."
        yield Note("Not counted:", f"{'; '.join(models)}. {why}")
    if claim is claims.FAIR:
        if results.paper["summary"]:
            yield Note("The continents:", results.paper["summary"])
        if worse := exposure_text(section):
            yield Note("Rank is not counted.", worse)
    if turned := turned_by_all_genres(results, all_genres, claim):
        several = section.description["items_with_uncounted_categories"]
        figures = "; ".join(f"{model} {figure}" for model, (_, figure) in turned.models.items())
        yield Note(
            f"With all genres counted, this is true for {turned.true_for}.",
            f"The verdict counts only an item's first genre, and {several:,} of "
            f"{section.description['items']:,} items have more. Re-ranked and measured with all, at "
            f"seed {results.seeds[0]}: {figures}.",
        )
    if claim is claims.CHEAP:
        yield Note(
            "This is not the usual nDCG.", "It is blind to relevant items that a list misses."
        )
    if settings := [text for name, text in results.paper["departures"] if name in claim.needs]:
        yield Note("Not the paper's settings:", f"{'; '.join(settings)}.")
    yield from section.notes(claim.needs)


def turned_by_all_genres(
    results: Results, all_genres: Results | None, claim: Claim
) -> Verdict | None:
    """Return a claim's verdict with all genres counted, if its count differs at the same seed."""
    if all_genres is None:
        return None
    before = claims.verdict_on(claim, results.at_first_seed())
    after = claims.verdict_on(claim, all_genres)
    return after if after.models and after.true_for != before.true_for else None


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
        f"for {how_many(len(worse), len(results.rows))}."
    )
