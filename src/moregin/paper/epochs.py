"""A model's test metrics at every epoch, which show the epoch that the paper printed."""

from collections.abc import Mapping, Sequence
from typing import Any

from moregin.metrics.accuracy import GAINS, NdcgSettings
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
    "engine at seed {seed}, under the {protocol} protocol. The gain of nDCG is {gain}. The best epoch "
    "has the highest usual nDCG. This is evidence, and no way to choose a setting: use a grid, which "
    "chooses on the validation split."
)

Case = Mapping[str, Any]
ByEpoch = Sequence[Mapping[str, float]]


def columns(metrics: Sequence[str]) -> list[str]:
    """Return the header of `epoch_rows`."""
    return ["dataset", "model", "seed", "epoch", *metrics, "best", "used", "title"]


def epoch_rows(case: Case, by_epoch: ByEpoch) -> list[list[Any]]:
    """Return a row for each epoch. `used` marks the one that the dataset's tables show."""
    names = [metric["name"] for metric in case["metrics"]]
    return [
        [case["dataset"], case["model"], case["seed"], epoch, *map(metrics.get, names)]
        + [epoch == _best(by_epoch), epoch == case["used"], case["title"]]
        for epoch, metrics in enumerate(by_epoch, 1)
    ]


def epoch_table(case: Case, by_epoch: ByEpoch) -> TextTable:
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
    (settings,) = (metric["settings"] for metric in case["metrics"] if metric["name"] == CHOSEN_BY)
    note = NOTE.format(**case, gain=GAINS[NdcgSettings(**settings).gain])
    return TextTable(title, note, ["Epoch", "Mark", *shown.values()], rows, 2)


def _best(by_epoch: ByEpoch) -> int:
    scores = [metrics[CHOSEN_BY] for metrics in by_epoch]
    return scores.index(max(scores)) + 1
