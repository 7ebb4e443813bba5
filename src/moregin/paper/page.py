"""The report, with the paper's claims and printed cells added."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from moregin.paper import answer, caveats, cells, claims, names
from moregin.paper.departures import PROTOCOL, REALIGNED
from moregin.report import downloads, page
from moregin.report.combined import results_table
from moregin.report.page_tables import Table, from_text
from moregin.report.results import Results

TEMPLATE = Path(__file__).with_name("templates") / "paper.html"


def render(
    sections: Sequence[page.Section],
    provenance: Mapping[str, Any],
    all_genres: Mapping[str, Results],
    tables: Sequence[Path],
) -> str:
    """Render the report. Only an experiment on the paper's data speaks of the paper.

    `all_genres` holds, by a dataset's name, its results with all of an item's genres counted.
    """
    concerned = [section for section in sections if section.results.paper["concerned"]]
    answered = any(answer.findings(section, None) for section in concerned)
    return page.render(
        sections,
        provenance,
        tables,
        TEMPLATE,
        more_captions=names.CAPTIONS,
        concerned=concerned,
        on_the_paper=answered and len(concerned) == len(sections),
        judged=[section for section in sections if claims.are_judged(section.results)],
        answer=answer,
        realigned=REALIGNED,  # The summary beside the answer explains this departure.
        papers_protocol=PROTOCOL,
        all_genres=all_genres,
        all_genres_table=_all_genres_table,
        judge=claims.verdicts,
        verdict_caveats=caveats.verdict_caveats,
        verdict_rule=_verdict_rule,
    )


def _all_genres_table(results: Results) -> Table:
    layout = {"metrics": list(names.METRICS)}
    results = replace(results, title=f"{results.title}, with all genres counted", layout=layout)
    table = results_table([results], []).text_table()
    return from_text(table, downloads.of_table(results.name, table))


def _verdict_rule(results: Results) -> str:
    seeds = f", or within {cells.NEAR_DEVIATIONS} standard deviations of our seeds"
    return (
        f"A cell is exact if it prints the same four decimals; near if it is within "
        f"{cells.NEAR_SHARE:.0%} of the printed value{seeds if len(results.seeds) > 1 else ''}; "
        "and otherwise it differs."
    )
