"""The built-in engine beside real Elliot."""

from collections.abc import Sequence

import numpy as np

from moregin.core import Dataset, Lists, pair_keys
from moregin.metrics.evaluation import METRICS, evaluate
from moregin.targets import Targets

HEADER = ["Dataset", "Model", "Check", "Elliot", "Built-in", "Result", "Met"]
NOTE = (
    "Seeded models: Elliot's OR metric must lie within 3 standard deviations of the built-in "
    "mean, and the two nDCGs within 0.005. Neighbour models: lists must be the same wherever "
    "scores are not tied, and scores within 1e-4, relative."
)
DEVIATIONS, NDCG_DISTANCE, RELATIVE = 3, 0.005, 1e-4


def parity_rows(
    dataset: Dataset, targets: Targets, elliot: Lists, builtin: Sequence[Lists], k: int
) -> list[list[str]]:
    """Check, Elliot's value, ours, the result, and whether it is met."""
    if len(builtin) == 1:
        return _same_lists(elliot, builtin[0], k)
    theirs = evaluate(dataset.test, targets, elliot, k).metrics
    ours = [evaluate(dataset.test, targets, lists, k).metrics for lists in builtin]
    rows = []
    for metric in METRICS:
        values = [run[metric] for run in ours]
        mean, spread = float(np.mean(values)), float(np.std(values, ddof=1))
        distance = abs(theirs[metric] - mean)
        met = distance <= DEVIATIONS * spread and (metric != "ndcg" or distance <= NDCG_DISTANCE)
        result = f"{distance / spread:.1f} sd" if spread else f"{distance:.4f} apart"
        rows.append(
            [metric, f"{theirs[metric]:.4f}", f"{mean:.4f} ± {spread:.4f}", result, _yes(met)]
        )
    return rows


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
