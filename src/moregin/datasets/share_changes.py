"""The shares that a filter changes by much, and the warning for those that `fairness` names.

They are found for every column, so that a change of `fairness` repeats no join and no training.
"""

import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from moregin.core.attributes import item_labels
from moregin.core.errors import KeyedError
from moregin.core.fairness import GroupTargets, parse_entries
from moregin.core.notes import warn
from moregin.core.types import Array, Dataset, Labels, entry_rows
from moregin.files.cells import find_positions

log = logging.getLogger(__name__)

LARGE_CHANGE = 0.05
SMALL_CHANGE = 0.01  # This is enough where the share halves or doubles, as a minority's may.
MOST_LABELS = 3
# By column, and then by what is counted (`ratings` or `items`), the changes in words and the largest.
Changes = Mapping[str, Mapping[str, tuple[str, float]]]


def share_changes(whole: Dataset, kept: Dataset) -> Changes:
    """Compare a dataset's shares with those of the part that a filter kept."""
    if kept is whole:
        return {}
    rows = find_positions(kept.item_ids, whole.item_ids)
    n_items = len(whole.item_ids)
    weights = {
        "ratings": (_rating_counts(whole), np.bincount(rows, _rating_counts(kept), n_items)),
        "items": (np.ones(n_items), np.bincount(rows, minlength=n_items)),
    }
    changes = {}
    for column in [*whole.labels, *whole.item_attributes]:
        with suppress(KeyedError):  # A column such as the titles has too many values to be labels.
            labels = item_labels(whole, column)
            changes[column] = {unit: _in_words(labels, *pair) for unit, pair in weights.items()}
    return changes


def warn_of_share_changes(
    changes: Changes, fairness: Any = None, group_targets: GroupTargets = "training"
) -> None:
    """Warn once for each column that `fairness` names, if its shares have changed by much."""
    named = (
        (
            entry.attribute,
            "items" if entry.exact_targets(group_targets) == "catalogue" else "ratings",
        )
        for entry in parse_entries(fairness)
    )
    for column, unit in dict.fromkeys(named):
        words, largest = changes.get(column, {}).get(unit, ("", 0))
        if words:
            warn(
                log,
                f"The filter changes the shares of {column!r} among the {unit}: {words}. Fairness "
                "is judged on what it keeps; see `min_ratings` and `max_items`",
                largest,
            )


def _rating_counts(dataset: Dataset) -> Array:
    parts = filter(None, (dataset.train, dataset.validation, dataset.test))
    items = np.concatenate([part.items for part in parts])
    return np.bincount(items, minlength=len(dataset.item_ids))


def _shares(labels: Labels, item_weights: Array) -> Array:
    counts = np.bincount(labels.codes, item_weights[entry_rows(labels.offsets)], len(labels.names))
    return counts / (counts.sum() or 1)


def _in_words(labels: Labels, weights_before: Array, weights_after: Array) -> tuple[str, float]:
    """Give both shares of the labels that change by much, if any does, and the largest change."""
    before, after = _shares(labels, weights_before), _shares(labels, weights_after)
    change = np.abs(after - before).round(9)
    is_twofold = change >= np.minimum(before, after).round(9)
    is_much = change >= np.where(is_twofold, SMALL_CHANGE, LARGE_CHANGE)
    moved = [
        f"{labels.names[code]!r} from {before[code]:.1%} to {after[code]:.1%}"
        for code in np.argsort(-change, kind="stable")
        if is_much[code]
    ]
    more = f", and {len(moved) - MOST_LABELS} more" if len(moved) > MOST_LABELS else ""
    return ", ".join(moved[:MOST_LABELS]) + more, float(change.max(initial=0))
