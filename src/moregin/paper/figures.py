"""This module draws the phases in which MOReGIn took its items."""

import numpy as np
from matplotlib.ticker import PercentFormatter

from moregin.report import drawing
from moregin.report.drawing import Drawing, label_rows, panels
from moregin.report.figures import FigureData


def _phases(data: FigureData) -> Drawing:
    """Draw the share of each phase, for each model."""
    results = data.results
    taken = np.array(
        [
            np.sum(
                [run["facts"]["items_by_phase"] for run in results.outcomes(row, "MOReGIn")], axis=0
            )
            for row in results.rows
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
    label_rows(panel, data.titles)
    drawing.legend(figure, handles, ["Phase 1", "Phase 2", "Phase 3"])
    rows = [[*row, *own] for row, own in zip(results.rows, shares, strict=True)]
    return Drawing(figure, ["engine", "model", "phase1", "phase2", "phase3"], rows)


FIGURES = {"phases": _phases}
