"""The figure of the phases in which MOReGIn took its items."""

import numpy as np
from matplotlib.ticker import PercentFormatter

from moregin.report.drawing import Drawing, panels
from moregin.report.figure_data import FigureData

PHASES = {
    "Both quotas": ("#B84F00", "white"),
    "The group's only": ("#F5C9A6", "black"),
    "Neither": ("#444444", "white"),
}


def _phases(data: FigureData) -> Drawing:
    """Draw the share of each phase, for each model."""
    results = data.results
    by_seed = [
        [run["facts"]["items_by_phase"] for run in results.outcomes(row, "MOReGIn")]
        for row in results.rows
    ]
    taken = np.sum(by_seed, axis=1)
    shares = taken / taken.sum(axis=1, keepdims=True)
    legend = {name: {"color": colour, "marker": "s"} for name, (colour, _) in PHASES.items()}
    note = data.note()
    figure, (panel,) = panels(
        [""],
        0.2 * len(shares),
        "Share of MOReGIn's items",
        rows=data.titles,
        legend=legend,
        note=note,
    )
    for phase, (colour, ink) in enumerate(PHASES.values()):
        bars = panel.barh(
            range(len(shares)), shares[:, phase], left=shares[:, :phase].sum(axis=1), color=colour
        )
        texts = [f"{share:.0%}" if share > 0.12 else "" for share in shares[:, phase]]
        panel.bar_label(bars, texts, label_type="center", color=ink)
    panel.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panel.set(xlim=(0, 1.04), xticks=[0, 0.5, 1])
    rows = [[*row, *by_phase] for row, by_phase in zip(results.rows, shares, strict=True)]
    return Drawing(figure, ["engine", "model", "phase1", "phase2", "phase3"], rows, note)


FIGURES = {"phases": _phases}
