"""The paper's figures and ours. `names.CAPTIONS` says what each shows."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.ticker import MaxNLocator, PercentFormatter

from moregin.core import Array
from moregin.report import drawing
from moregin.report.drawing import Drawing, label_rows, method_legend, panels, style_of
from moregin.report.names import method_label
from moregin.report.per_user import per_user_values
from moregin.report.results import Results

MOST_LABELS = 20  # drawn, the largest first; the CSV has all
PERCENTILES = (5, 25, 50, 75, 95)


@dataclass(frozen=True)
class Material:
    results: Results
    description: dict[str, Any]
    sweeps: list[dict[str, Any]]

    @property
    def titles(self) -> list[str]:
        return [self.results.label(row) for row in self.results.runs]

    def largest(self, labels: str) -> tuple[Array, list[str]]:
        """The groups or categories to draw: their indices and names."""
        by_category = np.sum(self.description["propensity"], axis=0)
        sizes = self.description["training_shares"] if labels == "groups" else by_category
        shown = np.argsort(-np.array(sizes), kind="stable")[:MOST_LABELS]
        return shown, [self.description[labels][at] for at in shown]


def draw_figures(folder: Path, names: Sequence[str], material: Material) -> None:
    with matplotlib.rc_context(drawing.STYLE), warnings.catch_warnings():
        warnings.filterwarnings("once", "Glyph")
        for name in names:
            FIGURES[name](material).save(folder / name, material.results.title)


def _representation(material: Material) -> Drawing:
    about, (shown, names) = material.description, material.largest("groups")
    figure, (panel,) = panels([""], 0.3 * len(shown))
    bars = panel.barh(range(len(shown)), np.array(about["training_shares"])[shown], color="#777777")
    panel.bar_label(bars, fmt="{:.1%}", padding=3)
    panel.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panel.set_xlabel("Share of training ratings")
    panel.margins(x=0.08)
    label_rows(panel, names)
    data = zip(about["groups"], about["training_shares"], about["target_shares"], strict=True)
    return Drawing(figure, ["group", "training_share", "target_share"], [list(row) for row in data])


def _propensity(material: Material) -> Drawing:
    about = material.description
    (groups, group_names), (categories, category_names) = map(
        material.largest, ("groups", "categories")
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


def _gaps(material: Material, labels: str, column: str, axis_label: str) -> Drawing:
    results, (shown, names) = material.results, material.largest(labels)
    figure, axes = panels(material.titles, 0.42 * len(shown) + 0.3, sharey=True)
    offsets, data = np.linspace(-0.5, 0.5, len(results.rerankers) + 2)[1:-1], []
    for panel, row in zip(axes, results.runs, strict=True):
        for offset, method in zip(offsets, results.rerankers, strict=True):
            gaps = np.mean(
                [outcome[f"{column}_gaps"] for outcome in results.outcomes(row, method)], axis=0
            )
            heights = np.arange(len(shown)) + offset
            panel.hlines(
                heights, 0, 100 * gaps[shown], color=style_of(method)["color"], linewidth=1
            )
            panel.plot(100 * gaps[shown], heights, linestyle="", markersize=4, **style_of(method))
            named = zip(material.description[labels], gaps, strict=True)
            data += [[*row, method, name, gap] for name, gap in named]
        panel.axvline(0, color="#999999", linewidth=0.8, zorder=0)
        for band in range(0, len(shown), 2):
            panel.axhspan(band - 0.5, band + 0.5, color="#f3f3f3", zorder=-1, linewidth=0)
        panel.xaxis.set_major_locator(MaxNLocator(4))
        label_rows(panel, names)
    figure.supxlabel(
        f"{axis_label}, in percentage points (each panel has its own scale)", fontsize=10
    )
    method_legend(figure, results.rerankers)
    return Drawing(figure, ["engine", "model", "reranker", column, "gap"], data)


def _trade_off(material: Material) -> Drawing:
    results, data = material.results, []
    figure, axes = panels(material.titles, 2.4)
    sweeps = {(sweep["engine"], sweep["model"]): sweep["points"] for sweep in material.sweeps}
    for panel, row in zip(axes, results.runs, strict=True):
        curve = [
            [point[key] for key in ("weight", "user_miscalibration", "ndcg")]
            for point in sweeps.get(row, [])
        ]
        if curve:
            _, across, up = zip(*curve, strict=True)
            panel.plot(across, up, color=style_of("Joint")["color"], marker=".", linewidth=1)
            data += [[*row, "Joint", *point] for point in curve]
        for method in results.rerankers:
            point = [
                results.values(row, method, metric)[0] for metric in ("user_miscalibration", "ndcg")
            ]
            panel.plot(*point, markersize=9 if method in ("OR", "Joint") else 6, **style_of(method))
            data.append([*row, method, "", *point])
        panel.margins(0.12)
        panel.grid()
        panel.locator_params(nbins=4)
    figure.supxlabel("Miscalibration of each user", fontsize=10)
    figure.supylabel("Usual nDCG", fontsize=10)
    method_legend(figure, results.rerankers)
    return Drawing(
        figure, ["engine", "model", "reranker", "swept_weight", "user_miscalibration", "ndcg"], data
    )


def _spread(material: Material) -> Drawing:
    results, data = material.results, []
    figure, axes = panels(
        material.titles, 0.3 * len(results.rerankers) + 0.3, sharex=True, sharey=True
    )
    for panel, row in zip(axes, results.runs, strict=True):
        values = per_user_values(results, row)
        for height, method in enumerate(results.rerankers):
            cuts, style = (
                np.nanpercentile(values[method]["user_miscalibration"], PERCENTILES),
                style_of(method),
            )
            panel.hlines(
                [height] * 2, cuts[:2], cuts[:2:-1], color=style["color"], linewidth=[1, 6]
            )
            panel.plot(cuts[2], height, markerfacecolor="white", markersize=7, **style)
            data.append([*row, method, *cuts])
        panel.grid(axis="x")
        label_rows(panel, [method_label(method) for method in results.rerankers])
    axes[0].set_xlim(left=0)
    figure.supxlabel(
        "Miscalibration of each user (0 is a perfect match, 2 no overlap)", fontsize=10
    )
    return Drawing(
        figure, ["engine", "model", "reranker", *(f"p{cut}" for cut in PERCENTILES)], data
    )


def _phases(material: Material) -> Drawing:
    results = material.results
    taken = np.array(
        [
            np.sum([run["items_by_phase"] for run in results.outcomes(row, "MOReGIn")], axis=0)
            for row in results.runs
        ]
    )
    shares = taken / taken.sum(axis=1, keepdims=True)
    figure, (panel,) = panels([""], 0.3 * len(shares))
    handles = []
    for phase, (colour, ink) in enumerate(
        (("#D55E00", "white"), ("#F5C9A6", "black"), ("#444444", "white"))
    ):
        bars = panel.barh(
            range(len(shares)), shares[:, phase], left=shares[:, :phase].sum(axis=1), color=colour
        )
        texts = [f"{share:.1%}" if share > 0.05 else "" for share in shares[:, phase]]
        panel.bar_label(bars, texts, label_type="center", color=ink)
        handles.append(bars)
    panel.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panel.set(xlim=(0, 1), xlabel="Share of MOReGIn's items")
    label_rows(panel, material.titles)
    drawing.legend(figure, handles, ["Phase 1", "Phase 2", "Phase 3"])
    data = [[*row, *own] for row, own in zip(results.runs, shares, strict=True)]
    return Drawing(figure, ["engine", "model", "phase1", "phase2", "phase3"], data)


FIGURES = {
    "figure1_representation": _representation,
    "figure1_propensity": _propensity,
    "figure2_disparity": lambda material: _gaps(material, "groups", "group", "Share minus target"),
    "figure2_miscalibration": lambda material: _gaps(
        material, "categories", "category", "Share minus propensity"
    ),
    "trade_off": _trade_off,
    "miscalibration_spread": _spread,
    "phases": _phases,
}
