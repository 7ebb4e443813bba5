"""The table that a run prints at its end."""

import textwrap

from moregin.report.page import Section
from moregin.report.text_tables import LINE_WIDTH, plain

NARROWEST_CELL = 14


def aims_text(section: Section) -> str:
    """Return the page's aims and its first table, for a terminal."""
    table = section.aims_table()
    width = max(LINE_WIDTH // len(table.header), NARROWEST_CELL)
    aims = [f"{aim.number}. {' '.join(aim.statement()[:2])}" for aim in section.aims]
    text = table.as_text(section.results, width)
    paragraphs = filter(None, [text.title, *aims, section.calibration, text.note])
    return "\n".join(
        [*(textwrap.fill(each, LINE_WIDTH) for each in paragraphs), "", plain(text, width)]
    )
