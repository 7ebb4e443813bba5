"""This module adds the paper's claims and printed cells to the report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from moregin.paper import answer, caveats, cells, claims, names
from moregin.report import page

TEMPLATE = Path(__file__).with_name("templates") / "paper.html"


def render(sections: Sequence[page.Section], provenance: Mapping[str, Any]) -> str:
    """Render the report. Only an experiment on the paper's data speaks of the paper."""
    concerned = [section for section in sections if section.results.paper["concerned"]]
    return page.render(
        sections,
        provenance,
        TEMPLATE,
        more_captions=names.CAPTIONS,
        concerned=concerned,
        judged=[section for section in sections if claims.are_judged(section.results)],
        answer=answer,
        verdicts_of=claims.verdicts,
        caveats_of=caveats.caveats_of,
        rule=cells.RULE,
    )
