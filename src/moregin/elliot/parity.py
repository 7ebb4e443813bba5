"""The built-in engine's lists beside those of real Elliot."""

from collections.abc import Callable, Sequence

import numpy as np

from moregin.core.types import Lists, pair_keys

HEADER = ["Dataset", "Model", "Check", "Elliot", "Built-in", "Result", "Met"]
NOTE = (
    "Both engines run at seed 42. An unseeded model must give the same lists wherever scores are not "
    "tied, and scores within 1e-4, relative. A seeded one, in which rounding errors add up, must give "
    "99% of users the same list, and metrics within 0.0005. Where rounding alone leads to other "
    "lists, Elliot's metrics must lie within 3 standard deviations of the built-in mean over five "
    "seeds, and the two accuracies within 0.005."
)
RELATIVE, SAME_LISTS, METRIC_DISTANCE = 1e-4, 0.99, 0.0005
DEVIATIONS, ACCURACY_DISTANCE = 3, 0.005

Measure = Callable[[Lists], dict[str, float]]


def parity_rows(
    elliot: Lists, builtin: Sequence[Lists], k: int, seeded: bool, measure: Measure, accuracy: str
) -> list[list[str]]:
    """Return rows of the check, Elliot's value, ours, the result, and whether it is met.

    `builtin` holds several seeds only where the lists cannot be the same.
    """
    if not seeded:
        return _same_lists(elliot, builtin[0], k)
    theirs, ours = elliot.head(k), builtin[0].head(k)
    if len(builtin) == 1:
        return [_identical_lists(theirs, ours, k), *_same_metrics(measure(theirs), measure(ours))]
    by_seed = [measure(lists) for lists in builtin]
    return [_overlap(theirs, ours, k), *_alike_metrics(measure(theirs), by_seed, accuracy)]


def _identical_lists(theirs: Lists, ours: Lists, k: int) -> list[str]:
    blocks = [np.append(lists.items, -1)[lists.first_positions(k)] for lists in (theirs, ours)]
    same = (blocks[0] == blocks[1]).all(axis=1)[theirs.lengths > 0]
    result = f"{same.sum():,} of {len(same):,} identical"
    return [f"top-{k} lists", "", "", result, _yes(same.mean() >= SAME_LISTS)]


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
    shared = (ours.find_positions(theirs.users, theirs.items) >= 0).mean()
    return [f"top-{k} items", "", "", f"{shared:.1%} in both engines' lists", ""]


def _same_lists(elliot: Lists, builtin: Lists, k: int) -> list[list[str]]:
    theirs, ours = elliot.head(k), builtin.head(k)
    if not np.array_equal(theirs.offsets, ours.offsets):
        return [["list lengths", f"{len(theirs.items):,}", f"{len(ours.items):,}", "differ", "no"]]
    differs = theirs.items != ours.items
    # Another item with the very same score at that rank is a tie, broken another way.
    untied = differs & ~np.isclose(theirs.scores, ours.scores, rtol=1e-6, atol=0)
    n_users, n_differing, n_untied = (
        len(np.unique(ours.users[which])) for which in (..., differs, untied)
    )
    result = f"{n_users - n_differing:,} of {n_users:,} identical; {n_untied:,} differ beyond ties"
    rows = [[f"top-{k} lists", "", "", result, _yes(not n_untied)]]
    for name, expected, found in (
        (f"top-{k} scores", theirs, ours),
        ("all candidates' scores", elliot, builtin),
    ):
        keys = [pair_keys(lists.users, lists.items) for lists in (expected, found)]
        _, here, there = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
        size = np.maximum(np.abs(expected.scores[here]), np.abs(found.scores[there]))
        errors = np.abs(expected.scores[here] - found.scores[there]) / np.where(size > 0, size, 1)
        beyond = int((errors > RELATIVE).sum())
        result = f"{beyond:,} of {len(errors):,} beyond 1e-4; at most {errors.max(initial=0):.1e}"
        rows.append([name, "", "", result, _yes(not beyond)])
    return rows


def _yes(met: bool) -> str:
    return "yes" if met else "no"
