"""The look that all figures share. Each fits a column of a two-column paper.

Figures are laid out here, in inches, since matplotlib's layout engines would draw each once more.
They keep to one face of one font, since embedding a face in a PDF file costs as much as drawing.
"""

import math
import textwrap
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from moregin.files.atomic import replacing
from moregin.files.output import with_note, write_spreadsheet
from moregin.report.wording import capitalized

# Colour-blind readers can tell Okabe and Ito's colours apart, and shapes survive printing.
OKABE_ITO = ("#000000", "#E69F00", "#56B4E9", "#D55E00", "#0072B2", "#CC79A7", "#009E73")
COLOURS = (*OKABE_ITO, "#882255", "#999999")
OTHER_COLOURS = (
    *("#332288", "#117733", "#999933", "#AA4499", "#44AA99", "#EE3377"),
    *("#7F4F24", "#7B61FF", "#66AA00", "#B30000", "#006D77"),
)
MARKERS = ("o", "s", "^", "D", "P", "v", "X", "*", "p", "<", ">", "h", "d")
STYLE: Any = {
    "font.size": 7.5,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "xtick.major.size": 2,
    "xtick.major.pad": 2,
    "ytick.major.size": 2,
    "ytick.major.pad": 2,
    "lines.markersize": 4.5,
    "lines.markeredgewidth": 0.6,
    "lines.linewidth": 0.8,
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.5,
    "text.parse_math": False,  # a $ in a user's label is a dollar
    "svg.hashsalt": "moregin",  # the same file from the same numbers
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}
WIDTH = 3.33
PANELS_HEIGHT = 4.9  # The panels together, with their titles and ticks.
LINE, GAP, TICK_LABELS = 0.14, 0.1, 0.4
WIDEST_LABEL = 1.15
LINE_CHARACTERS = 52
NOTE_SIZE, NOTE_LINE, NOTE_CHARACTERS = 6, 0.11, 68
AROUND_PANEL = 2 * LINE + 0.12


@dataclass(frozen=True)
class Drawing:
    """A figure with the table of its data.

    The CSV file has the dataset's title as a further column, before the last `added` columns, and
    then the `note`, which the figure has in its last lines.
    """

    figure: Figure
    header: list[str]
    data: list[list[Any]]
    note: str = ""
    added: int = 0

    def save(self, stem: Path, title: str) -> None:
        """Write the figure as SVG and PDF, and its data as CSV."""
        for ending, undated in (("svg", {"Date": None}), ("pdf", {"CreationDate": None})):
            with replacing(f"{stem}.{ending}") as partial:
                self.figure.savefig(partial, format=ending, metadata=undated)
        at = len(self.header) - self.added
        header = [*self.header[:at], "title", *self.header[at:]]
        rows = ([*row[:at], title, *row[at:]] for row in self.data)
        write_spreadsheet(f"{stem}.csv", *with_note(header, rows, self.note))


def reranker_styles(rerankers: Sequence[str], coloured: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Give each re-ranker a colour that depends on no other, and a marker that no other has.

    The `coloured` ones take `COLOURS` in turn, and any other gets its colour from its name.
    """
    fixed = {name: at for at, name in enumerate(coloured) if name in rerankers}
    markers, styles = {name: MARKERS[at] for name, at in fixed.items()}, {}
    for name in rerankers:
        number = zlib.crc32(name.encode())
        wishes = [MARKERS[(number + step) % len(MARKERS)] for step in range(len(MARKERS))]
        markers.setdefault(name, min(wishes, key=list(markers.values()).count))
        colour = (
            COLOURS[fixed[name]] if name in fixed else OTHER_COLOURS[number % len(OTHER_COLOURS)]
        )
        styles[name] = {"color": colour, "marker": markers[name]}
    return styles


def room(n_panels: int, most_across: int) -> float:
    """Return the inches that each of so many panels may be high."""
    return PANELS_HEIGHT / math.ceil(n_panels / _across(n_panels, most_across)) - AROUND_PANEL


def _across(n_panels: int, most: int) -> int:
    return most if n_panels > 4 else min(n_panels, 2)


def panels(
    titles: Sequence[str],
    height: float,
    x_label: str,
    *,
    note: str,
    y_label: str = "",
    rows: Sequence[str] = (),
    legend: Mapping[str, Mapping[str, Any]] | None = None,
    foot: float = 0,
    most_across: int = 2,
) -> tuple[Figure, list[Axes]]:
    """Make a figure with a panel for each title, each `height` inches high.

    Args:
        note: It stands at the bottom, so that it goes wherever the figure goes.
        rows: The names of each panel's rows, from the top. Without them it has a vertical scale.
        legend: Each name's marker.
        foot: Further inches under each panel, for long labels.
        most_across: So many stand side by side, where there are more than four.
    """
    rows, legend = [shortened(row) for row in rows], legend or {}
    across = _across(len(titles), most_across)
    legend_columns = _columns_of_legend(list(legend))
    top = (LINE + 0.02) * math.ceil(len(legend) / legend_columns) + 0.06
    head = LINE + 0.04 if any(titles) else 0
    left = max(map(text_width, rows)) + 0.02 if rows else LINE
    before = GAP if rows else TICK_LABELS + 0.06
    step_across, step_down = (WIDTH - left - GAP) / across, head + height + LINE + 0.08 + foot
    below = textwrap.wrap(capitalized(x_label), LINE_CHARACTERS)
    note_lines = textwrap.wrap(note, NOTE_CHARACTERS)
    bottom = LINE * len(below) + NOTE_LINE * len(note_lines) + 0.04
    total = top + step_down * math.ceil(len(titles) / across) + bottom

    figure, axes = Figure(figsize=(WIDTH, total)), []

    def write(x: float, y: float, text: str, **style: Any) -> None:
        figure.text(x / WIDTH, y / total, text, **style)

    for at, title in enumerate(titles):
        x, width = left + step_across * (at % across) + before, step_across - before
        y = total - top - step_down * (at // across) - head - height
        axes.append(
            _panel(figure, (x / WIDTH, y / total, width / WIDTH, height / total), len(rows))
        )
        axes[-1].locator_params(axis="x", nbins=3 if across < 3 else 2)
        write(x + width / 2, y + height + 0.05, shortened(title, width + 0.06), ha="center")
        for place, row in enumerate(rows if at % across == 0 else ()):
            middle = y + height * (1 - (place + 0.5) / len(rows))
            write(x - 0.05, middle, row, ha="right", va="center_baseline")
    for at, line in enumerate(below):
        write(WIDTH / 2, bottom - LINE * (at + 0.8), line, ha="center")
    for at, line in enumerate(reversed(note_lines)):
        write(WIDTH / 2, NOTE_LINE * at + 0.04, line, ha="center", color="#555555", size=NOTE_SIZE)
    middle = (bottom + LINE + total - top - head) / 2
    write(0.02, middle, capitalized(y_label), rotation=90, va="center")
    if legend:
        figure.legend(
            [Line2D([], [], linestyle="", **style) for style in legend.values()],
            list(map(shortened, legend)),
            loc="upper center",
            ncols=legend_columns,
            frameon=False,
            borderaxespad=0,
            columnspacing=0.9,
            handlelength=0.9,
            handletextpad=0.3,
        )
    return figure, axes


def _panel(figure: Figure, place: tuple[float, float, float, float], n_rows: int) -> Axes:
    panel = figure.add_axes(place)
    # Labels and a title at fixed places spare matplotlib from measuring every tick to place them.
    panel.xaxis.set_label_coords(0, 0)
    panel.yaxis.set_label_coords(0, 0)
    panel.set_title("", y=1)
    if n_rows:
        panel.yaxis.set_visible(False)
        panel.spines["left"].set_visible(False)
        panel.set_ylim(n_rows - 0.5, -0.5)
    return panel


def _columns_of_legend(names: Sequence[str]) -> int:
    widths = [text_width(shortened(name)) + 0.23 for name in names]
    if sum(widths) <= WIDTH:
        return max(len(names), 1)
    n_rows = math.ceil(len(names) / (WIDTH // max(widths)))
    return math.ceil(len(names) / n_rows)


def text_width(text: str) -> float:
    """Return the width of a line of text, in inches."""
    return text_to_path.get_text_width_height_descent(text, FontProperties(), False)[0] / 72


def shortened(label: str, widest: float = WIDEST_LABEL) -> str:
    """Cut the middle out of a label that is too wide. Long labels often differ only at the end."""
    label = " ".join("".join(char if char.isprintable() else " " for char in label).split())
    shown, kept = label, min(len(label), LINE_CHARACTERS)
    while text_width(shown) > widest:
        kept -= 1
        shown = f"{label[: kept - kept // 3]}…{label[len(label) - kept // 3 :]}"
    return shown
