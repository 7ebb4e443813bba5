"""An experiment's figures. `names.CAPTIONS` says what each shows."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import PercentFormatter

from moregin.report import drawing
from moregin.report.aim_figure import draw_aim
from moregin.report.aims import aims_in
from moregin.report.drawing import Drawing
from moregin.report.figure_data import ROW, FigureData, not_drawn
from moregin.report.names import (
    MOST_COLUMNS,
    MOST_LABELS,
    TRADE_OFFS,
    aim_figure,
    lacking_columns,
    metric_figure,
)
from moregin.report.per_user import per_user_values
from moregin.report.wording import settings_text

SMALL_MARKER = 2.5  # points
MARKER_PITCH = 0.04  # inches, at which such markers do not overlap
PERCENTILES = (5, 25, 50, 75, 95)


Draw = Callable[[FigureData], Drawing]


def draw_figures(
    folder: Path, names: Sequence[str], given: FigureData, more: Mapping[str, Draw]
) -> None:
    """Draw the named figures, which are the standard ones, those of a metric or an aim, or among `more`."""
    of_metrics = {
        metric_figure(name): partial(_metric, metric=name) for name in given.results.metrics
    }
    of_aims = {
        aim_figure(aim.number): partial(draw_aim, aim=aim)
        for aim in aims_in(given.results, given.description)
    }
    known: dict[str, Draw] = {**of_metrics, **of_aims, **FIGURES, **more}
    with matplotlib.rc_context(drawing.STYLE), warnings.catch_warnings():
        warnings.filterwarnings("once", "Glyph")
        for name in names:
            if name not in given.results.figures:
                drawn = not_drawn(given, "it is for another dataset of this run")
            elif lacking := lacking_columns(name, given.description):
                drawn = not_drawn(given, f"the items have no {' and no '.join(lacking)}")
            else:
                drawn = known[name](given)
            drawn.save(folder / name, given.results.title)


def _representation(given: FigureData) -> Drawing:
    about, (shown, names) = given.description, given.largest("groups")
    note = given.note(given.left_out("groups", len(shown)), of_lists=False)
    figure, (panel,) = drawing.panels(
        [""], 0.18 * len(shown), "Share of training ratings", rows=names, note=note
    )
    bars = panel.barh(range(len(shown)), np.array(about["training_shares"])[shown], color="#777777")
    panel.bar_label(bars, fmt="{:.1%}", padding=3)
    panel.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panel.margins(x=0.25)
    data = zip(about["groups"], about["training_shares"], about["target_shares"], strict=True)
    return Drawing(
        figure, ["group", "training_share", "target_share"], [list(row) for row in data], note
    )


def _propensity(given: FigureData) -> Drawing:
    about = given.description
    groups, group_names = given.largest("groups", MOST_COLUMNS)
    categories, category_names = given.largest("categories")
    summed = np.array(about["propensity"])
    percents = 100 * summed / summed.sum()
    shown = percents[np.ix_(groups, categories)].T
    cut = given.left_out("groups", len(groups)), given.left_out("categories", len(categories))
    note = given.note(*cut, given.results.counting, of_lists=False)
    names = [drawing.shortened(name) for name in group_names]
    figure, (panel,) = drawing.panels(
        [""],
        0.16 * len(categories),
        "Per cent of the average user's training ratings",
        rows=category_names,
        note=note,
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
        [about["groups"][g], about["categories"][c], value, percents[g, c]]
        for (g, c), value in np.ndenumerate(summed)
    ]
    return Drawing(
        figure, ["group", "category", "summed_propensity", "percent"], data, note, added=1
    )


def _gaps(given: FigureData, labels: str, column: str, axis_label: str) -> Drawing:
    results, styles, room = given.results, given.styles, drawing.room(len(given.titles), 3)
    pitch = max(MARKER_PITCH * (len(styles) + 0.5), ROW)
    shown, names = given.largest(labels, min(max(int(room / pitch), 1), MOST_LABELS))
    counting = results.counting * (labels == "categories")
    note = given.note(
        given.left_out(labels, len(shown)), counting, given.over_seeds("Means over seeds.")
    )
    x_label = f"{axis_label}, in percentage points"
    figure, axes = drawing.panels(
        given.titles,
        pitch * len(shown),
        x_label,
        rows=names,
        legend=styles,
        note=note,
        most_across=3,
    )
    offsets = {
        name: (at - (len(styles) - 1) / 2) * MARKER_PITCH / pitch for at, name in enumerate(styles)
    }
    data = []
    for panel, row in zip(axes, results.rows, strict=True):
        for reranker in results.rerankers_for(row):
            by_seed = [
                outcome["disparities"][labels] for outcome in results.outcomes(row, reranker)
            ]
            gaps, heights = np.mean(by_seed, axis=0), np.arange(len(shown)) + offsets[reranker]
            panel.plot(
                100 * gaps[shown],
                heights,
                linestyle="",
                markersize=SMALL_MARKER,
                **styles[reranker],
            )
            named = zip(given.description[labels], gaps, strict=True)
            data += [[*row, reranker, name, gap, 100 * gap] for name, gap in named]
        panel.axvline(0, color="#999999", zorder=0)
        borders, across = np.arange(1, len(shown)) - 0.5, panel.get_yaxis_transform()
        panel.hlines(borders, 0, 1, transform=across, colors="#dddddd", linewidth=0.4, zorder=0)
        panel.margins(x=0.08)
    header = ["engine", "model", "reranker", column, "gap", "percentage_points"]
    return Drawing(figure, header, data, note, added=1)


def _trade_off(given: FigureData, name: str) -> Drawing:
    results, data = given.results, []
    # Hollow markers of different shapes show even at one place.
    hollow: dict[str, Any] = {"markerfacecolor": "none", "markeredgewidth": 1, "markersize": 5.5}
    styles = {name: style | hollow for name, style in given.styles.items()}
    metrics = results.trade_offs[name]
    x_label, y_label = (results.about(metric)["label"] for metric in metrics)
    height = min(1.15, drawing.room(len(results.rows), 2)) if len(results.rows) > 1 else 2
    note = given.note(
        "Small dots are a re-ranker at other settings." * bool(given.sweeps),
        results.counting * (results.calibration in metrics),
        given.over_seeds(f"At seed {results.seeds[0]}."),
    )
    figure, axes = drawing.panels(
        given.titles, max(height, 0.5), x_label, y_label=y_label, legend=styles, note=note
    )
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
    return Drawing(figure, header, data, note, added=1)


def _draw_curve(
    panel: Axes, points: Sequence[Mapping[str, Any]], metrics: Sequence[str], colour: str
) -> None:
    """Draw a re-ranker's settings. Those of a grid over several have no order, and so no line."""
    one_varies = all(len(point["settings"]) <= 1 for point in points)
    across, up = ([point[metric] for point in points] for metric in metrics)
    panel.plot(across, up, ".-" if one_varies else ".", color=colour, markersize=3)


def _spread(given: FigureData) -> Drawing:
    results, data = given.results, []
    note = given.note(
        "Median, middle half, and 5th to 95th percentile of the users.", results.counting
    )
    x_label = "User miscalibration: 0 is a match, 2 no overlap"
    figure, axes = given.reranker_panels(given.titles, x_label, note)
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
    return Drawing(figure, header, data, note)


def _metric(given: FigureData, metric: str) -> Drawing:
    results, data = given.results, []
    note = given.note(given.over_seeds("A line spans one standard deviation over seeds each way."))
    figure, axes = given.reranker_panels(given.titles, results.table_title(metric), note)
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
    return Drawing(figure, ["engine", "model", "reranker", "value", "sd"], data, note)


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
