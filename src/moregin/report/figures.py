"""This module draws an experiment's figures. `names.CAPTIONS` says what each shows."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.ticker import MaxNLocator, PercentFormatter

from moregin.core import Array
from moregin.report import drawing
from moregin.report.drawing import Drawing, label_rows, panels, reranker_legend, styles_of
from moregin.report.names import lacking_columns, metric_figure
from moregin.report.per_user import per_user_values
from moregin.report.results import Results

MOST_LABELS = 20  # drawn, the largest first; the CSV has all
PERCENTILES = (5, 25, 50, 75, 95)


@dataclass(frozen=True)
class FigureData:
    """This is all that one experiment's figures are drawn from."""

    results: Results
    description: dict[str, Any]
    sweeps: list[dict[str, Any]]

    @property
    def titles(self) -> list[str]:
        """These are the titles of the panels, one for each row of the tables."""
        return [self.results.label(row) for row in self.results.rows]

    def largest(self, labels: str) -> tuple[Array, list[str]]:
        """Return the indices and names of the groups, or the categories, that are drawn."""
        by_category = np.sum(self.description["propensity"], axis=0)
        sizes = self.description["training_shares"] if labels == "groups" else by_category
        shown = np.argsort(-np.array(sizes), kind="stable")[:MOST_LABELS]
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
            lacking = lacking_columns(name, given.description)
            drawn = _not_drawn(lacking) if lacking else known[name](given)
            drawn.save(folder / name, given.results.title)


def _not_drawn(lacking: list[str]) -> Drawing:
    """Say why there is no figure. Its files are promised before the data is read."""
    figure, (panel,) = panels([""], 0.3)
    panel.text(0, 0.5, f"Not drawn: the items have no {' and no '.join(lacking)}.")
    panel.set_axis_off()
    return Drawing(figure, [], [])


def _representation(given: FigureData) -> Drawing:
    about, (shown, names) = given.description, given.largest("groups")
    figure, (panel,) = panels([""], 0.3 * len(shown))
    bars = panel.barh(range(len(shown)), np.array(about["training_shares"])[shown], color="#777777")
    panel.bar_label(bars, fmt="{:.1%}", padding=3)
    panel.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panel.set_xlabel("Share of training ratings")
    panel.margins(x=0.08)
    label_rows(panel, names)
    data = zip(about["groups"], about["training_shares"], about["target_shares"], strict=True)
    return Drawing(figure, ["group", "training_share", "target_share"], [list(row) for row in data])


def _propensity(given: FigureData) -> Drawing:
    about = given.description
    (groups, group_names), (categories, category_names) = map(
        given.largest, ("groups", "categories")
    )
    summed = np.array(about["propensity"])
    shown = summed[np.ix_(groups, categories)]
    figure, (panel,) = panels([""], 0.38 * len(groups) + 0.6)
    shading = PowerNorm(0.5, 0, shown.max())
    panel.pcolormesh(range(len(categories)), range(len(groups)), shown, cmap="Greys", norm=shading)
    for (y, x), value in np.ndenumerate(shown):
        ink = "white" if shading(value) > 0.6 else "black"
        panel.text(x, y, f"{value:.0f}", ha="center", va="center", fontsize=8, color=ink)
    names = [drawing.shortened(name) for name in category_names]
    panel.set_xticks(range(len(names)), names, rotation=40, ha="right", rotation_mode="anchor")
    label_rows(panel, group_names)
    data = [
        [about["groups"][g], about["categories"][c], value]
        for (g, c), value in np.ndenumerate(summed)
    ]
    return Drawing(figure, ["group", "category", "summed_propensity"], data)


def _gaps(given: FigureData, labels: str, column: str, axis_label: str) -> Drawing:
    results, (shown, names) = given.results, given.largest(labels)
    figure, axes = panels(given.titles, 0.42 * len(shown) + 0.3, sharey=True)
    styles = styles_of(results.rerankers)
    offsets, data = np.linspace(-0.5, 0.5, len(results.rerankers) + 2)[1:-1], []
    for panel, row in zip(axes, results.rows, strict=True):
        for offset, reranker in zip(offsets, results.rerankers, strict=True):
            gaps = np.mean(
                [outcome["disparities"][labels] for outcome in results.outcomes(row, reranker)],
                axis=0,
            )
            heights = np.arange(len(shown)) + offset
            panel.hlines(
                heights, 0, 100 * gaps[shown], color=styles[reranker]["color"], linewidth=1
            )
            panel.plot(100 * gaps[shown], heights, linestyle="", markersize=4, **styles[reranker])
            named = zip(given.description[labels], gaps, strict=True)
            data += [[*row, reranker, name, gap] for name, gap in named]
        panel.axvline(0, color="#999999", linewidth=0.8, zorder=0)
        for band in range(0, len(shown), 2):
            panel.axhspan(band - 0.5, band + 0.5, color="#f3f3f3", zorder=-1, linewidth=0)
        panel.xaxis.set_major_locator(MaxNLocator(4))
        label_rows(panel, names)
    figure.supxlabel(
        f"{axis_label}, in percentage points (each panel has its own scale)", fontsize=10
    )
    reranker_legend(figure, results.rerankers)
    return Drawing(figure, ["engine", "model", "reranker", column, "gap"], data)


def _trade_off(given: FigureData) -> Drawing:
    results, data = given.results, []
    figure, axes = panels(given.titles, 2.4)
    metrics, styles = (results.calibration, results.accuracy), styles_of(results.rerankers)
    for panel, row in zip(axes, results.rows, strict=True):
        for sweep in given.sweeps:
            if (sweep["engine"], sweep["model"]) == row:
                curve = [[point[key] for key in ("weight", *metrics)] for point in sweep["points"]]
                _, across, up = zip(*curve, strict=True)
                colour = styles[sweep["reranker"]]["color"]
                panel.plot(across, up, color=colour, marker=".", linewidth=1)
                data += [[*row, sweep["reranker"], *point] for point in curve]
        for reranker, style in styles.items():
            point = [results.values(row, reranker, metric)[0] for metric in metrics]
            panel.plot(*point, markersize=7, **style)
            data.append([*row, reranker, "", *point])
        panel.margins(0.12)
        panel.grid()
        panel.locator_params(nbins=4)
    figure.supxlabel(results.metrics[results.calibration]["title"], fontsize=10)
    figure.supylabel(results.metrics[results.accuracy]["title"], fontsize=10)
    reranker_legend(figure, results.rerankers)
    return Drawing(figure, ["engine", "model", "reranker", "swept_weight", *metrics], data)


def _spread(given: FigureData) -> Drawing:
    results, data = given.results, []
    figure, axes = panels(
        given.titles, 0.3 * len(results.rerankers) + 0.3, sharex=True, sharey=True
    )
    for panel, row in zip(axes, results.rows, strict=True):
        values = per_user_values(results, row)[results.calibration]
        for height, (reranker, style) in enumerate(styles_of(results.rerankers).items()):
            cuts = np.nanpercentile(values[reranker], PERCENTILES)
            panel.hlines(
                [height] * 2, cuts[:2], cuts[:2:-1], color=style["color"], linewidth=[1, 6]
            )
            panel.plot(cuts[2], height, markerfacecolor="white", markersize=7, **style)
            data.append([*row, reranker, *cuts])
        panel.grid(axis="x")
        label_rows(panel, results.rerankers)
    axes[0].set_xlim(left=0)
    figure.supxlabel(
        "Miscalibration of each user (0 is a perfect match, 2 no overlap)", fontsize=10
    )
    return Drawing(
        figure, ["engine", "model", "reranker", *(f"p{cut}" for cut in PERCENTILES)], data
    )


def _metric(given: FigureData, metric: str) -> Drawing:
    results, data = given.results, []
    figure, axes = panels(given.titles, 0.3 * len(results.rerankers) + 0.3, sharey=True)
    for panel, row in zip(axes, results.rows, strict=True):
        for height, (reranker, style) in enumerate(styles_of(results.rerankers).items()):
            mean, spread = (
                results.mean(row, reranker, metric),
                results.spread(row, reranker, metric),
            )
            panel.errorbar(mean, height, xerr=spread, **style)
            data.append([*row, reranker, mean, spread])
        panel.grid()
        panel.margins(x=0.12)
        panel.locator_params(axis="x", nbins=4)
        label_rows(panel, results.rerankers)
    figure.supxlabel(results.table_title(metric), fontsize=10)
    return Drawing(figure, ["engine", "model", "reranker", "value", "sd"], data)


FIGURES = {
    "figure1_representation": _representation,
    "figure1_propensity": _propensity,
    "figure2_disparity": lambda given: _gaps(given, "groups", "group", "Share minus target"),
    "figure2_miscalibration": lambda given: _gaps(
        given, "categories", "category", "Share minus propensity"
    ),
    "trade_off": _trade_off,
    "miscalibration_spread": _spread,
}
