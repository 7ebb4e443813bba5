"""The look that all figures share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from moregin.files.atomic import replacing
from moregin.files.output import write_spreadsheet
from moregin.report.names import method_label

# Okabe and Ito's colours, which colour-blind readers can tell apart; shapes, for print.
METHOD_STYLES = {
    "OR": {"color": "#000000", "marker": "o"},
    "CL": {"color": "#E69F00", "marker": "s"},
    "PF": {"color": "#56B4E9", "marker": "^"},
    "MOReGIn": {"color": "#D55E00", "marker": "D"},
    "Joint": {"color": "#0072B2", "marker": "P"},
}
OTHER_STYLE = {"color": "#CC79A7", "marker": "v"}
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


@dataclass(frozen=True)
class Drawing:
    figure: Figure
    header: list[str]
    data: list[list[Any]]

    def save(self, stem: Path, title: str) -> None:
        self.figure.suptitle(title, x=0.005, ha="left", fontweight="bold")
        for ending, undated in (("svg", {"Date": None}), ("pdf", {"CreationDate": None})):
            with replacing(f"{stem}.{ending}") as partial:
                self.figure.savefig(partial, format=ending, metadata=undated)
            self.figure.set_layout_engine("none")  # laid out once is enough, and half the time
        write_spreadsheet(
            f"{stem}.csv", [*self.header, "title"], ([*row, title] for row in self.data)
        )


def style_of(method: str) -> dict[str, Any]:
    return METHOD_STYLES.get(method, OTHER_STYLE)


def panels(titles: Sequence[str], height: float, **sharing: Any) -> tuple[Figure, list[Axes]]:
    """A panel for each title, each `height` inches high."""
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
    panel.set_yticks(range(len(labels)), [shortened(label) for label in labels])
    panel.set_ylim(len(labels) - 0.5, -0.5)
    panel.tick_params(axis="y", length=0)


def method_legend(figure: Figure, methods: Sequence[str]) -> None:
    handles = [Line2D([], [], linestyle="", **style_of(method)) for method in methods]
    legend(figure, handles, [method_label(method) for method in methods])


def legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str]) -> None:
    figure.legend(
        handles,
        labels,
        loc="outside upper right",
        ncols=len(labels),
        frameon=False,
        columnspacing=1,
    )


def shortened(label: str) -> str:
    label = " ".join(label.split())
    return label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 1]}…"
