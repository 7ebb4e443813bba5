"""This module adds the paper's claims and printed cells to the report."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from moregin.paper import cells, claims, names
from moregin.report import page
from moregin.report.results import Results, Row

TEMPLATE = Path(__file__).with_name("templates") / "paper.html"


def render(sections: Sequence[page.Section], provenance: Mapping[str, Any]) -> str:
    """Render the report. A replay shows the printed cells, and every other experiment the claims."""
    return page.render(
        sections,
        provenance,
        TEMPLATE,
        more_captions=names.CAPTIONS,
        verdicts=claims.verdicts,
        rule=cells.RULE,
        tally=lambda results: Counter(cell.verdict for cell in results.comparisons.values()),
        original_verdicts=_original_verdicts,
    )


def _original_verdicts(results: Results) -> dict[Row, list[str]]:
    verdicts: dict[Row, list[str]] = {}
    for (row, reranker, _), cell in results.comparisons.items():
        if reranker == "OR":
            verdicts.setdefault(row, []).append(cell.verdict)
    return verdicts
