"""A dataset's curves: accuracy against miscalibration, and against disparity, for each model."""

from collections.abc import Mapping

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from matching import Curve, line_through
from moregin.paper.names import COLOURED
from moregin.report.drawing import STYLE, reranker_styles

ROWS = {
    "user_miscalibration": ("OR", "MOReGIn", "CL", "LeapRec", "Joint", "Joint-calibrated"),
    "delta_total": ("OR", "PF", "PMMF", "FAIR", "xQuAD", "Joint-fair"),
}
LABELS = {"user_miscalibration": "User miscalibration", "delta_total": "ΔTotal"}


def draw(path: str, curves: Mapping[str, Mapping[str, Curve]]) -> None:
    """Draw a column for each model. Up and to the left is better."""
    names = next(iter(curves.values()))
    rows = {metric: shown for metric, shown in ROWS.items() if {*shown[1:]} & {*names}}
    with matplotlib.rc_context(STYLE):
        figure = Figure((2.3 * len(curves) + 1.3, 2.1 * len(rows)), layout="constrained")
        grid = figure.subplots(len(rows), len(curves), squeeze=False)
        for panels, (metric, shown) in zip(grid, rows.items(), strict=True):
            styles = reranker_styles(shown, COLOURED)
            for axes, (model, by_name) in zip(panels, curves.items(), strict=True):
                for name in (name for name in shown if name in by_name):
                    curve = by_name[name]
                    line = line_through(curve.settings, curve.chosen, name)
                    points = np.array([curve.metrics[key][line] for key in (metric, "ndcg")])
                    style = styles[name] | {"linestyle": "-" if len(line) > 1 else ""}
                    axes.plot(*points, label=name, **style)
                axes.set(title=model, xlabel=LABELS[metric])
                axes.grid()
            panels[0].set_ylabel("nDCG@10")
            panels[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        figure.savefig(path, metadata={"Date": None})
