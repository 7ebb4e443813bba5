"""What reproduces, what does not, and why, in plain sentences."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from moregin.paper import caveats, claims
from moregin.paper.causes import UNEXPLAINED
from moregin.paper.claims import FAILS, HOLDS, NOT_TESTED, Claim, Verdict
from moregin.paper.names import MODELS
from moregin.report.page import Section
from moregin.report.results import Results
from moregin.report.wording import Finding, counted, how_many, listed, percent_range


def findings(section: Section, all_genres: Results | None) -> list[Finding]:
    """Say how an experiment bears on the paper, if it does."""
    results = section.results
    found = on_claims(section, all_genres) if claims.are_judged(results) else []
    return found + _on_cells(results)


def on_claims(section: Section, all_genres: Results | None) -> list[Finding]:
    """Say which claims hold. A run that can test none has nothing to say."""
    results = section.results
    tested = _tested(results)
    found = []
    if papers := [verdict for claim, verdict in tested.items() if claim.plainly]:
        on_first_genre = _first_genre(section, papers, all_genres)
        found += [_papers_claims(papers, results, bool(on_first_genre)), *on_first_genre]
        if exposure := caveats.exposure_text(section):
            found.append(Finding("The paper's fairness does not count rank.", exposure))
    if usual := tested.get(claims.USUALLY_CHEAP):
        found.append(_usual_cost(usual, results))
    if beaten := tested.get(claims.BEATEN):
        found.append(_joint(beaten, results))
    return found


def _tested(results: Results) -> dict[Claim, Verdict]:
    verdicts = claims.verdicts(results)
    return {verdict.claim: verdict for verdict in verdicts if verdict.outcome != NOT_TESTED}


def _papers_claims(tested: list[Verdict], results: Results, on_first_genre: bool) -> Finding:
    held = [verdict.claim.plainly for verdict in tested if verdict.outcome == HOLDS]
    total = sum(bool(claim.plainly) for claim in claims.CLAIMS)
    verb = "hold" if len(held) > 1 else "holds"
    lead = f"Of the paper's {total} claims, {len(held) or 'none'} {verb} here"
    if len(held) == total:
        lead = f"The paper's {total} claims hold"
    lead += ", counting only an item's first genre." if on_first_genre else "."
    sentences = [f"On {results.subject}, MOReGIn {listed(held)}."] if held else []
    sentences += [_true_for(verdict) for verdict in tested if verdict.outcome == FAILS]
    if added := [results.label(row) for row in results.rows if row.model not in MODELS]:
        sentences.append(f"The paper did not use {listed(added, 'or')}.")
    if len(tested) < total:
        sentences.append(f"This run cannot test {total - len(tested)} of them.")
    return Finding(lead, " ".join(sentences), f"claims-{results.name}")


def _true_for(verdict: Verdict) -> str:
    return f"The claim that MOReGIn {verdict.claim.plainly} is true for {verdict.true_for}."


def _first_genre(
    section: Section, tested: list[Verdict], all_genres: Results | None
) -> list[Finding]:
    """Say what becomes of the paper's claims if the genres that this run leaves out are counted."""
    if all_genres is None or not section.description["items_with_uncounted_categories"]:
        return []
    turned_by = partial(caveats.turned_by_all_genres, section.results, all_genres)
    turned = [other for verdict in tested if (other := turned_by(verdict.claim))]
    if not turned:
        return [Finding("Counting all genres does not change this.", "")]
    failing = sum(
        claims.verdict_on(verdict.claim, all_genres).outcome == FAILS for verdict in tested
    )
    verb = "fail" if failing > 1 else "fails"
    lead = f"With all genres counted, {failing or 'none'} of the claims {verb}."
    text = " ".join(map(_true_for, turned))
    return [Finding(lead, text, f"all-genres-{section.results.name}")]


def _usual_cost(verdict: Verdict, results: Results) -> Finding:
    lead = "By the usual measure, MOReGIn loses little accuracy."
    if costly := len(verdict.models) - verdict.held:
        models = how_many(costly, len(verdict.models)) + (" counted" if verdict.uncounted else "")
        lead = f"By the usual measure, MOReGIn loses over {claims.LITTLE_LOSS:.0%} of the accuracy for {models}."
    text = (
        "The paper's nDCG is blind to relevant items that a list misses. The usual nDCG counts "
        f"them, and MOReGIn keeps {_kept(results, 'MOReGIn')} of it."
    )
    if verdict.uncounted:
        text += f" Left out, as no better than chance: {listed(verdict.uncounted)}."
    return Finding(lead, text)


def _joint(verdict: Verdict, results: Results) -> Finding:
    lead = f"Joint, this project's re-ranker, beats MOReGIn for {verdict.true_for}"
    lead += " counted." if verdict.uncounted else "."
    sentences = ["To beat it is to be more accurate, and no less fair or calibrated."]
    if "OR" in results.rerankers:
        sentences.append(f"Joint keeps {_kept(results, 'Joint')} of the usual nDCG.")
    of_models = verdict.models | verdict.uncounted
    if lost := [model for model, (holds, _) in of_models.items() if not holds]:
        sentences.append(f"It does not beat MOReGIn for {listed(lost)}.")
    return Finding(lead, " ".join(sentences), f"models-{results.name}")


def _kept(results: Results, method: str) -> str:
    rows = results.counted_rows
    return percent_range(
        [results.mean(row, method, "ndcg") / results.mean(row, "OR", "ndcg") for row in rows]
    )


def _on_cells(results: Results) -> list[Finding]:
    """Say how many printed cells come out, and why the others do not."""
    if not results.comparisons:
        return []
    counts = Counter(cell.verdict for cell in results.comparisons.values())
    total, link = counts.total(), f"tables-{results.name}"
    extent = "exactly" if counts["exact"] == total else "in part"
    lead = f"The printed tables come out {extent}."
    if not counts["exact"]:
        lead = "No printed cell comes out exactly."
    text = (
        f"Of {counted(total, 'cell')}, {counts['exact']} matched to the last digit, "
        f"{counts['near']} came near, and {counts['differs']} differed."
    )
    inexact = {key[:2] for key, cell in results.comparisons.items() if cell.verdict != "exact"}
    originals = dict.fromkeys(key[:2] for key in results.comparisons if key[1] == "OR")
    if exact := [results.label(row) for row, name in originals if (row, name) not in inexact]:
        text += f" Before re-ranking, every cell of {listed(exact)} matches."
    found = [Finding(lead, text, link), *_why_cells_differ(results)]
    if broken := results.remarks.values():
        lead = f"The replay's own numbers break {len(broken)} of the paper's claims."
        found.append(Finding(lead, " ".join(broken), link))
    return found


def _why_cells_differ(results: Results) -> Iterator[Finding]:
    differing = {
        key: cell for key, cell in results.comparisons.items() if cell.verdict == "differs"
    }
    by_cause: dict[str, list[tuple[str, str]]] = {}
    for (row, reranker, _), cell in differing.items():
        kind, _, text = cell.cause.partition(": ")
        cause = kind if kind == UNEXPLAINED else text.partition(". ")[0].rstrip(".")
        by_cause.setdefault(cause, []).append((results.label(row), reranker))
    sentences = []
    for cause, cells in sorted(by_cause.items(), key=lambda pair: -len(pair[1])):
        models, rerankers = (Counter(names) for names in zip(*cells, strict=True))
        where = min(rerankers, models, key=len).most_common()
        places = listed(f"{count if len(where) > 1 else 'all'} in {name}" for name, count in where)
        words = ", we know no cause" if cause == UNEXPLAINED else f": {cause}"
        sentences.append(f"For {len(cells)} ({places}){words}.")
    if sentences:
        yield Finding("Why cells differ.", " ".join(sentences), f"tables-{results.name}")
