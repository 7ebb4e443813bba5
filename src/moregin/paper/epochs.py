"""This module tabulates a model's test metrics at every epoch, to show which one the paper printed."""

from collections.abc import Mapping, Sequence
from typing import Any

from moregin.paper.cells import printed_value
from moregin.report.text_tables import TextTable

CHOSEN_BY = "ndcg"  # Elliot keeps the epoch with the highest value of this on the test set.
SHOWN = {
    CHOSEN_BY: "Usual nDCG",
    "delta_total": "ΔTotal",
    "delta_genre": "ΔGenre",
    "ndcg_list": "Paper's nDCG",
}
NOTE = (
    "The model's own top-{k} lists on the test set after each epoch of one training, on the built-in "
    "engine at seed {seed}. The best epoch has the highest usual nDCG. This is evidence, and no way "
    "to choose a setting: use a grid, which chooses on the validation split."
)

Case = Mapping[str, Any]
ByEpoch = Sequence[Mapping[str, float]]


def columns(metrics: Sequence[str]) -> list[str]:
    """Return the header of `rows_of`."""
    return ["dataset", "model", "seed", "epoch", *metrics, "best", "used", "title"]


def rows_of(case: Case, by_epoch: ByEpoch) -> list[list[Any]]:
    """Return a row for each epoch. `used` marks the one that the dataset's tables show."""
    names = [metric["name"] for metric in case["metrics"]]
    return [
        [case["dataset"], case["model"], case["seed"], epoch, *map(metrics.get, names)]
        + [epoch == _best(by_epoch), epoch == case["used"], case["title"]]
        for epoch, metrics in enumerate(by_epoch, 1)
    ]


def table_of(case: Case, by_epoch: ByEpoch) -> TextTable:
    """Lay out one training, with the printed row beneath it where the dataset has one."""
    rows, shown = [], {name: title for name, title in SHOWN.items() if name in by_epoch[0]}
    for epoch, metrics in enumerate(by_epoch, 1):
        marks = {"best": _best(by_epoch), "used": case["used"]}
        mark = ", ".join(name for name, marked in marks.items() if marked == epoch)
        rows.append([str(epoch), mark, *(f"{metrics[name]:.4f}" for name in shown)])
    printed = [printed_value(case["paper"], case["model"], "OR", name) for name in shown]
    if any(printed):
        rows.append(["paper", "", *("" if value is None else f"{value:.4f}" for value in printed)])
    title = f"{case['title']}: {case['model']} at each epoch"
    return TextTable(title, NOTE.format(**case), ["Epoch", "Mark", *shown.values()], rows, 2)


def _best(by_epoch: ByEpoch) -> int:
    scores = [metrics[CHOSEN_BY] for metrics in by_epoch]
    return scores.index(max(scores)) + 1
