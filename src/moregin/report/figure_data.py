"""What an experiment's figures are drawn from, and what they say of themselves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from moregin.core.types import Array
from moregin.report import drawing
from moregin.report.drawing import Drawing
from moregin.report.names import MOST_LABELS
from moregin.report.results import Results

ROW, TIGHT_ROW = 0.14, 0.11  # inches, for a line of text


@dataclass(frozen=True)
class FigureData:
    """All that one experiment's figures are drawn from."""

    results: Results
    description: dict[str, Any]
    sweeps: list[dict[str, Any]]

    @property
    def titles(self) -> list[str]:
        """The titles of the panels, one for each row of the tables."""
        return [self.results.label(row) for row in self.results.rows]

    @property
    def styles(self) -> dict[str, dict[str, Any]]:
        """The re-rankers' colours and markers."""
        return drawing.reranker_styles(self.results.rerankers, self.results.coloured)

    def note(self, *sentences: str, of_lists: bool = True) -> str:
        """Return what a figure must say of itself: its own sentences, and the experiment's."""
        results = self.results
        data = (
            f"{results.data}; {results.data_caveat}".strip("; ") if results.data else results.title
        )
        reservations = results.reservations() if of_lists else ()
        return " ".join(filter(None, [*sentences, *reservations, f"Data: {data}."]))

    def over_seeds(self, sentence: str) -> str:
        """Return a sentence on the seeds, if there are several."""
        return sentence if len(self.results.seeds) > 1 else ""

    def reranker_panels(
        self, titles: Sequence[str], x_label: str, note: str, across: int = 3
    ) -> tuple[Figure, list[Axes]]:
        """Make panels with a row for each re-ranker."""
        rows = self.results.rerankers
        height = max(min(ROW * len(rows), drawing.room(len(titles), across)), TIGHT_ROW * len(rows))
        return drawing.panels(titles, height, x_label, rows=rows, note=note, most_across=across)

    def largest(self, labels: str, most: int = MOST_LABELS) -> tuple[Array, list[str]]:
        """Return the indices and names of the groups, or the categories, that are drawn."""
        by_category = np.sum(self.description["propensity"], axis=0)
        sizes = self.description["training_shares"] if labels == "groups" else by_category
        shown = np.argsort(-np.array(sizes), kind="stable")[:most]
        return shown, [self.description[labels][at] for at in shown]

    def left_out(self, labels: str, drawn: int) -> str:
        """Say so if only some of the groups, or of the categories, are drawn."""
        count = len(self.description[labels])
        return f"The {drawn} largest of {count} {labels} are drawn." * (drawn < count)


def not_drawn(given: FigureData, why: str) -> Drawing:
    """Say why there is no figure. Its files are promised before the data is read."""
    figure, (panel,) = drawing.panels(
        [""], 0.01, f"Not drawn: {why}.", note=given.note(of_lists=False)
    )
    panel.set_axis_off()
    return Drawing(figure, [], [])
