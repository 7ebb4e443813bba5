"""An experiment's figures. `names.CAPTIONS` says what each shows."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from moregin.core.types import Array
from moregin.report import drawing
from moregin.report.drawing import Drawing
from moregin.report.names import (
    MOST_COLUMNS,
    MOST_LABELS,
    TRADE_OFFS,
    lacking_columns,
    metric_figure,
)
from moregin.report.per_user import per_user_values
from moregin.report.results import Results
from moregin.report.wording import settings_text

TALLEST_PANEL = 2.2  # Three rows of such panels fit a page.
PERCENTILES = (5, 25, 50, 75, 95)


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
        return drawing.reranker_styles(self.results.rerankers)

    def panels(self, *layout: Any, **options: Any) -> tuple[Figure, list[Axes]]:
        """Call `drawing.panels`, with the caveat on the experiment's data."""
        return drawing.panels(*layout, data_caveat=self.results.data_caveat, **options)

    def reranker_panels(self, x_label: str) -> tuple[Figure, list[Axes]]:
        """Make a panel for each model, with a row for each re-ranker."""
        rerankers = self.results.rerankers
        return self.panels(self.titles, 0.14 * len(rerankers), x_label, rows=rerankers)

    def largest(self, labels: str, most: int = MOST_LABELS) -> tuple[Array, list[str]]:
        """Return the indices and names of the groups, or the categories, that are drawn."""
        by_category = np.sum(self.description["propensity"], axis=0)
        sizes = self.description["training_shares"] if labels == "groups" else by_category
        shown = np.argsort(-np.array(sizes), kind="stable")[:most]
        return shown, [self.description[labels][at] for at in shown]


Draw = Callable[[FigureData], Drawing]


def draw_figures(
    folder: Path, names: Sequence[str], given: FigureData, more: Mapping[str, Draw]
) -> None:
    """Draw the named figures, which are the standard ones, those of a metric, or among `more`."""
    of_metrics = {
        metric_figure(name): partial(_metric, metric=name) for name in given.results.metrics
    }
    known: dict[str, Draw] = {**of_metrics, **FIGURES, **more}
    with matplotlib.rc_context(drawing.STYLE), warnings.catch_warnings():
        warnings.filterwarnings("once", "Glyph")
        for name in names:
            if lacking := lacking_columns(name, given.description):
                drawn = _not_drawn(given, f"the items have no {' and no '.join(lacking)}")
            elif name not in given.results.figures:
                drawn = _not_drawn(given, "it is for another dataset of this run")
            else:
                drawn = known[name](given)
            drawn.save(folder / name, given.results.title)


def _not_drawn(given: FigureData, why: str) -> Drawing:
    """Say why there is no figure. Its files are promised before the data is read."""
    figure, (panel,) = given.panels([""], 0.01, f"Not drawn: {why}.")
    panel.set_axis_off()
    return Drawing(figure, [], [])


def _representation(given: FigureData) -> Drawing:
    about, (shown, names) = given.description, given.largest("groups")
    figure, (panel,) = given.panels(
        [""], 0.18 * len(shown), "Share of training ratings", rows=names
    )
    bars = panel.barh(range(len(shown)), np.array(about["training_shares"])[shown], color="#777777")
    panel.bar_label(bars, fmt="{:.1%}", padding=3)
    panel.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panel.margins(x=0.25)
    data = zip(about["groups"], about["training_shares"], about["target_shares"], strict=True)
    return Drawing(figure, ["group", "training_share", "target_share"], [list(row) for row in data])


def _propensity(given: FigureData) -> Drawing:
    about = given.description
    groups, group_names = given.largest("groups", MOST_COLUMNS)
    categories, category_names = given.largest("categories")
    summed = np.array(about["propensity"])
    shown = 100 * summed[np.ix_(groups, categories)].T / summed.sum()
    names = [drawing.shortened(name) for name in group_names]
    figure, (panel,) = given.panels(
        [""],
        0.16 * len(categories),
        "Per cent of the average user's training ratings",
        rows=category_names,
        foot=0.75 * max(map(drawing.text_width, names)),
    )
    shading = PowerNorm(0.5, 0, shown.max())
    edges = (np.arange(count + 1) - 0.5 for count in (len(groups), len(categories)))
    panel.pcolormesh(*edges, shown, cmap="Greys", norm=shading)
    for (y, x), value in np.ndenumerate(shown):
        if round(value, 1):
            ink = "white" if shading(value) > 0.6 else "black"
            panel.text(x, y, f"{value:.1f}", ha="center", va="center_baseline", color=ink)
    panel.set_xticks(range(len(names)), names, rotation=50, ha="right", rotation_mode="anchor")
    data = [
        [about["groups"][g], about["categories"][c], value]
        for (g, c), value in np.ndenumerate(summed)
    ]
    return Drawing(figure, ["group", "category", "summed_propensity"], data)


def _gaps(given: FigureData, labels: str, column: str, axis_label: str) -> Drawing:
    results, (shown, names), styles = given.results, given.largest(labels), given.styles
    height = min(0.05 * len(styles) * len(shown), TALLEST_PANEL)
    figure, axes = given.panels(
        given.titles,
        max(height, 0.125 * len(shown)),
        f"{axis_label}, in percentage points",
        rows=names,
        legend=styles,
    )
    offsets = dict(zip(styles, np.linspace(-0.5, 0.5, len(styles) + 2)[1:-1], strict=True))
    data = []
    for panel, row in zip(axes, results.rows, strict=True):
        for reranker in results.rerankers_for(row):
            by_seed = [
                outcome["disparities"][labels] for outcome in results.outcomes(row, reranker)
            ]
            gaps, heights = np.mean(by_seed, axis=0), np.arange(len(shown)) + offsets[reranker]
            panel.plot(100 * gaps[shown], heights, linestyle="", markersize=2.6, **styles[reranker])
            named = zip(given.description[labels], gaps, strict=True)
            data += [[*row, reranker, name, gap] for name, gap in named]
        panel.axvline(0, color="#999999", zorder=0)
        borders, across = np.arange(1, len(shown)) - 0.5, panel.get_yaxis_transform()
        panel.hlines(borders, 0, 1, transform=across, colors="#dddddd", linewidth=0.4, zorder=0)
        panel.margins(x=0.08)
    return Drawing(figure, ["engine", "model", "reranker", column, "gap"], data)


def _trade_off(given: FigureData, name: str) -> Drawing:
    results, styles, data = given.results, given.styles, []
    metrics = results.trade_offs[name]
    x_label, y_label = (results.about(metric)["label"] for metric in metrics)
    height = 1.15 if len(results.rows) > 1 else 2
    figure, axes = given.panels(given.titles, height, x_label, y_label=y_label, legend=styles)
    for panel, row in zip(axes, results.rows, strict=True):
        for sweep in given.sweeps:
            if (sweep["engine"], sweep["model"]) == row:
                _draw_curve(panel, sweep["points"], metrics, styles[sweep["reranker"]]["color"])
                for point in sweep["points"]:
                    keys = *row, sweep["reranker"], point.get("weight", "")
                    data.append([*keys, *map(point.get, metrics), settings_text(point["settings"])])
        for reranker in results.rerankers_for(row):
            point = [results.values(row, reranker, metric)[0] for metric in metrics]
            panel.plot(*point, **styles[reranker])
            data.append([*row, reranker, "", *point, ""])
        panel.yaxis.set_inverted(results.about(metrics[1])["better"] == "lower")
        panel.margins(0.1)
        panel.grid()
        panel.locator_params(axis="y", nbins=3, steps=[1, 2, 5, 10])
    header = ["engine", "model", "reranker", "swept_weight", *metrics, "settings"]
    return Drawing(figure, header, data, added=1)


def _draw_curve(
    panel: Axes, points: Sequence[Mapping[str, Any]], metrics: Sequence[str], colour: str
) -> None:
    """Draw a re-ranker's settings. Those of a grid over several have no order, and so no line."""
    one_varies = all(len(point["settings"]) <= 1 for point in points)
    across, up = ([point[metric] for point in points] for metric in metrics)
    panel.plot(across, up, ".-" if one_varies else ".", color=colour, markersize=3)


def _spread(given: FigureData) -> Drawing:
    results, data = given.results, []
    figure, axes = given.reranker_panels("User miscalibration: 0 is a match, 2 no overlap")
    for panel, row in zip(axes, results.rows, strict=True):
        values = per_user_values(results, row, results.calibration)
        cuts = np.array([np.nanpercentile(block, PERCENTILES) for block in values.values()])
        heights = [results.rerankers.index(reranker) for reranker in values]
        colours = [given.styles[reranker]["color"] for reranker in values]
        panel.hlines(heights, cuts[:, 0], cuts[:, 4], colors=colours)
        panel.hlines(heights, cuts[:, 1], cuts[:, 3], colors=colours, linewidth=4.5)
        panel.plot(cuts[:, 2], heights, "o", color="black", markerfacecolor="white", markersize=3)
        panel.grid(axis="x")
        data += [[*row, reranker, *line] for reranker, line in zip(values, cuts, strict=True)]
    furthest = max(panel.get_xlim()[1] for panel in axes)
    for panel in axes:
        panel.set_xlim(0, furthest)
    header = ["engine", "model", "reranker", *(f"p{cut}" for cut in PERCENTILES)]
    return Drawing(figure, header, data)


def _metric(given: FigureData, metric: str) -> Drawing:
    results, data = given.results, []
    figure, axes = given.reranker_panels(results.table_title(metric))
    for panel, row in zip(axes, results.rows, strict=True):
        for reranker in results.rerankers_for(row):
            cell = row, reranker, metric
            mean, spread = results.mean(*cell), results.spread(*cell)
            height, style = results.rerankers.index(reranker), given.styles[reranker]
            ends = [mean - (spread or 0), mean, mean + (spread or 0)]
            panel.plot(ends, [height] * 3, markevery=[1], **style)
            data.append([*row, reranker, mean, spread])
        panel.grid(axis="x")
        panel.margins(x=0.12)
        panel.locator_params(axis="x", nbins=2)
    return Drawing(figure, ["engine", "model", "reranker", "value", "sd"], data)


FIGURES: dict[str, Draw] = {
    "figure1_representation": _representation,
    "figure1_propensity": _propensity,
    "figure2_disparity": lambda given: _gaps(given, "groups", "group", "Share minus target"),
    "figure2_miscalibration": lambda given: _gaps(
        given, "categories", "category", "Share minus propensity"
    ),
    **{name: partial(_trade_off, name=name) for name in TRADE_OFFS},
    "miscalibration_spread": _spread,
}
