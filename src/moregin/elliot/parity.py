"""This module sets the built-in engine's lists beside those of real Elliot."""

from collections.abc import Callable, Sequence

import numpy as np

from moregin.core import Lists, pair_keys

HEADER = ["Dataset", "Model", "Check", "Elliot", "Built-in", "Result", "Met"]
NOTE = (
    "Both engines run at seed 42. Lists must be the same wherever scores are not tied, scores within "
    "1e-4, relative, and a seeded model's metrics within 0.0005. Where rounding alone leads to other "
    "lists, Elliot's metrics must lie within 3 standard deviations of the built-in mean over five "
    "seeds, and the two accuracies within 0.005."
)
DEVIATIONS, ACCURACY_DISTANCE, METRIC_DISTANCE, RELATIVE = 3, 0.005, 0.0005, 1e-4
TIED = {False: 1e-6, True: RELATIVE}  # Rounding errors add up over a seeded model's training.

Measure = Callable[[Lists], dict[str, float]]


def parity_rows(
    elliot: Lists, builtin: Sequence[Lists], k: int, seeded: bool, measure: Measure, accuracy: str
) -> list[list[str]]:
    """Return rows of the check, Elliot's value, ours, the result, and whether it is met.

    `builtin` holds several seeds only where the lists cannot be the same.
    """
    if len(builtin) > 1:
        return _alike_metrics(measure(elliot), [measure(lists) for lists in builtin], accuracy) + [
            _overlap(elliot.head(k), builtin[0].head(k), k)
        ]
    rows = _same_lists(elliot, builtin[0], k, TIED[seeded])
    return rows + _same_metrics(measure(elliot), measure(builtin[0])) if seeded else rows


def _same_metrics(theirs: dict[str, float], ours: dict[str, float]) -> list[list[str]]:
    rows = []
    for metric, value in theirs.items():
        distance = abs(value - ours[metric])
        cells = f"{value:.4f}", f"{ours[metric]:.4f}", f"{distance:.5f} apart"
        rows.append([metric, *cells, _yes(distance <= METRIC_DISTANCE)])
    return rows


def _alike_metrics(
    theirs: dict[str, float], ours: list[dict[str, float]], accuracy: str
) -> list[list[str]]:
    rows = []
    for metric, value in theirs.items():
        values = [run[metric] for run in ours]
        mean, spread = float(np.mean(values)), float(np.std(values, ddof=1))
        distance = abs(value - mean)
        met = distance <= DEVIATIONS * spread and (
            metric != accuracy or distance <= ACCURACY_DISTANCE
        )
        result = f"{distance / spread:.1f} sd" if spread else f"{distance:.4f} apart"
        rows.append([metric, f"{value:.4f}", f"{mean:.4f} ± {spread:.4f}", result, _yes(met)])
    return rows


def _overlap(theirs: Lists, ours: Lists, k: int) -> list[str]:
    shared = (ours.positions_of(theirs.users, theirs.items) >= 0).mean()
    return [f"top-{k} items", "", "", f"{shared:.1%} in both engines' lists", ""]


def _same_lists(elliot: Lists, builtin: Lists, k: int, tied: float) -> list[list[str]]:
    theirs, ours = elliot.head(k), builtin.head(k)
    if not np.array_equal(theirs.offsets, ours.offsets):
        return [["list lengths", f"{len(theirs.items):,}", f"{len(ours.items):,}", "differ", "no"]]
    differs = theirs.items != ours.items
    # Another item with the very same score at that rank is a tie, broken another way.
    untied = differs & ~np.isclose(theirs.scores, ours.scores, rtol=tied, atol=0)
    n_users, n_differing, n_untied = (
        len(np.unique(ours.users[which])) for which in (..., differs, untied)
    )
    result = f"{n_users - n_differing:,} of {n_users:,} identical; {n_untied:,} differ beyond ties"
    rows = [[f"top-{k} lists", "", "", result, _yes(not n_untied)]]
    for name, one, other in (
        (f"top-{k} scores", theirs, ours),
        ("all candidates' scores", elliot, builtin),
    ):
        keys = [pair_keys(lists.users, lists.items) for lists in (one, other)]
        _, here, there = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
        size = np.maximum(np.abs(one.scores[here]), np.abs(other.scores[there]))
        errors = np.abs(one.scores[here] - other.scores[there]) / np.where(size > 0, size, 1)
        beyond = int((errors > RELATIVE).sum())
        result = f"{beyond:,} of {len(errors):,} beyond 1e-4; at most {errors.max(initial=0):.1e}"
        rows.append([name, "", "", result, _yes(not beyond)])
    return rows


def _yes(met: bool) -> str:
    return "yes" if met else "no"
