"""The figure of an aim's shares before and after re-ranking, beside its bounds."""

import numpy as np
from matplotlib.axes import Axes

from moregin.report import drawing
from moregin.report.aims import Aim, percent
from moregin.report.drawing import Drawing
from moregin.report.figure_data import TIGHT_ROW, FigureData, not_drawn
from moregin.report.wording import listed

MOST_SHARES = 6


def draw_aim(given: FigureData, aim: Aim) -> Drawing:
    """Draw a panel for each share, with a row for each re-ranker. The CSV file has all shares."""
    results = given.results
    outcomes = {
        name: [each for row in results.rows for each in aim.outcomes(row, name)]
        for name in results.rerankers
    }
    fitting = (
        n for n in range(MOST_SHARES, 1, -1) if drawing.room(n, 2) >= TIGHT_ROW * len(outcomes)
    )
    drawn = aim.most_missed(results.rows, next(fitting, 1))
    if not drawn:
        return not_drawn(given, "the aim bounds no share")
    runs = listed(given.titles) + given.over_seeds(f", over {len(results.seeds)} seeds")
    several = len(results.rows) * len(results.seeds) > 1
    partial = [
        f"{name} has lists only for {listed(map(results.label, rows))}."
        for name in results.rerankers
        if (rows := [row for row in results.rows if results.outcomes(row, name)]) != results.rows
    ]
    note = given.note(
        f"Median and range for {runs}." if several else f"For {runs}.",
        results.baseline and f"{results.baseline} is before re-ranking.",
        "Dashed: the aim.",
        aim.selection(len(drawn)),
        *partial,
    )
    titles = [aim.share_name(aim.shares[at], briefly=True) for at in drawn]
    figure, axes = given.reranker_panels(
        titles, f"{aim.name}: share of {aim.counted}", note, across=2
    )
    panels, data = dict(zip(drawn, axes, strict=True)), []
    for at, share in enumerate(aim.shares):
        for height, (name, runs_of_method) in enumerate(outcomes.items()):
            if values := [v for each in runs_of_method if (v := each["shares"][at]) is not None]:
                ends = [min(values), np.median(values), max(values)]
                keys = share["label"], share["users"], share["low"], share["high"]
                data.append([*keys, name, *ends])
                if at in panels:
                    panels[at].plot(ends, [height] * 3, markevery=[1], **given.styles[name])
        if at in panels:
            _draw_bounds(panels[at], share["low"], share["high"])
    header = ["label", "user_group", "low", "high", "reranker", "least", "median", "most"]
    return Drawing(figure, header, data, note)


def _draw_bounds(panel: Axes, low: float, high: float) -> None:
    """Draw a share's target, floor or cap, and shade what lies beyond a floor or a cap."""
    bounds = sorted({bound for bound, binds in ((low, low > 0), (high, high < 1)) if binds})
    for bound in bounds:
        panel.axvline(bound, color="black", linestyle="--", linewidth=0.7, zorder=1)
    left, right = min(*bounds, panel.dataLim.x0), max(*bounds, panel.dataLim.x1)
    # Where all meet the aim, the scale must not magnify their rounding.
    left = max(min(left, right - 0.1 * right), 0)
    right = max(right, left + 0.0002)
    margin = 0.15 * (right - left)
    if low < high:
        for bound in bounds:
            panel.axvspan(bound, -1 if bound == low else 2, color="#fbe3d0", linewidth=0, zorder=0)
    panel.set_xlim(left - margin, right + margin)
    ticks = list(bounds)
    for end in (left, right):
        if all(abs(end - tick) > 2.5 * margin for tick in ticks):
            ticks.append(end)
    panel.set_xticks(ticks, list(map(percent, ticks)))
