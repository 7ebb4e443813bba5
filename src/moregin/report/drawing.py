"""This module holds the look that all figures share."""

import itertools
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from moregin.files.atomic import replacing
from moregin.files.output import write_spreadsheet

# Colour-blind readers can tell Okabe and Ito's colours apart, and shapes survive printing.
# The two lengths have no common factor, so 56 re-rankers all look different.
COLOURS = ("#000000", "#E69F00", "#56B4E9", "#D55E00", "#0072B2", "#CC79A7", "#009E73")
MARKERS = ("o", "s", "^", "D", "P", "v", "X", "*")
STYLE: Any = {
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "text.parse_math": False,  # a $ in a user's label is a dollar
    "svg.hashsalt": "moregin",  # the same file from the same numbers
    "pdf.fonttype": 42,
}
WIDTH, PANELS_ACROSS, LONGEST_LABEL = 10, 5, 24
TITLE_WIDTH, LEGEND_WIDTH = 46, 66  # These are in characters, and together fill the width.


@dataclass(frozen=True)
class Drawing:
    """A drawing is a figure with the table of its data."""

    figure: Figure
    header: list[str]
    data: list[list[Any]]

    def save(self, stem: Path, title: str) -> None:
        """Write the figure as SVG and PDF, and its data as CSV."""
        wrapped = textwrap.fill(title, TITLE_WIDTH)
        self.figure.suptitle(wrapped, x=0.005, ha="left", fontsize=10, fontweight="bold")
        for ending, undated in (("svg", {"Date": None}), ("pdf", {"CreationDate": None})):
            with replacing(f"{stem}.{ending}") as partial:
                self.figure.savefig(partial, format=ending, metadata=undated)
            self.figure.set_layout_engine("none")  # laid out once is enough, and half the time
        write_spreadsheet(
            f"{stem}.csv", [*self.header, "title"], ([*row, title] for row in self.data)
        )


def styles_of(rerankers: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Give each re-ranker a colour and a marker, by its place in the run."""
    looks = zip(rerankers, itertools.cycle(COLOURS), itertools.cycle(MARKERS))
    return {name: {"color": colour, "marker": marker} for name, colour, marker in looks}


def panels(titles: Sequence[str], height: float, **sharing: Any) -> tuple[Figure, list[Axes]]:
    """Make a figure with a panel for each title, each `height` inches high."""
    across = min(len(titles), PANELS_ACROSS)
    down = math.ceil(len(titles) / across)
    figure = Figure(figsize=(WIDTH, height * down + 1), layout="constrained")
    axes = list(figure.subplots(down, across, squeeze=False, **sharing).flat)
    for panel, title in zip(axes, titles, strict=False):
        panel.set_title(shortened(title))
    for spare in axes[len(titles) :]:
        spare.set_visible(False)
    return figure, axes[: len(titles)]


def label_rows(panel: Axes, labels: Sequence[str]) -> None:
    """Name the rows of a panel, from the top down."""
    panel.set_yticks(range(len(labels)), [shortened(label) for label in labels])
    panel.set_ylim(len(labels) - 0.5, -0.5)
    panel.tick_params(axis="y", length=0)


def reranker_legend(figure: Figure, rerankers: Sequence[str]) -> None:
    """Add a legend of the re-rankers' markers."""
    handles = [Line2D([], [], linestyle="", **style) for style in styles_of(rerankers).values()]
    legend(figure, handles, rerankers)


def legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str]) -> None:
    """Add a legend beside the title, in as many rows as its labels need."""
    labels = [shortened(label) for label in labels]
    fitting = max(1, LEGEND_WIDTH // (max(map(len, labels)) + 6))
    rows = math.ceil(len(labels) / fitting)
    figure.set_figheight(figure.get_figheight() + 0.22 * (rows - 1))
    columns = math.ceil(len(labels) / rows)
    figure.legend(
        handles, labels, loc="outside upper right", ncols=columns, frameon=False, columnspacing=1
    )


def shortened(label: str) -> str:
    """Cut a label to a length that fits beside an axis."""
    label = " ".join(label.split())
    return label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 1]}…"
