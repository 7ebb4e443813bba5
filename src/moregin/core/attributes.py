"""Labels from an attribute of the items, and groups from one of the users."""

from collections.abc import Collection

import numpy as np

from moregin.core import limits
from moregin.core.errors import KeyedError, unknown
from moregin.core.outline import Outline
from moregin.core.spellings import NO_LABEL, canonical_spellings
from moregin.core.types import Array, Dataset, Labels, start_offsets

POPULARITY, ACTIVITY = "popularity", "activity"
POPULARITY_BANDS = ("head", "middle", "tail")
POPULARITY_CUTS = (0.2, 0.8)  # Shares of the training ratings.
ACTIVITY_BANDS = ("high", "middle", "low")
ACTIVITY_CUTS = (1 / 3, 2 / 3)  # Shares of the users who have training ratings.


def item_labels(dataset: Dataset, attribute: str) -> Labels:
    """Return each item's labels in a column. `popularity`, unless it is a column, is computed."""
    if attribute in dataset.labels:
        return dataset.labels[attribute]
    if attribute in dataset.item_attributes:
        return _item_labels(dataset.item_attributes[attribute], dataset.separator, attribute)
    _require_popularity(attribute, [*dataset.labels, *dataset.item_attributes])
    ratings = np.bincount(dataset.train.items, minlength=len(dataset.item_ids))
    bands = _bands(ratings, ratings, POPULARITY_CUTS)
    return Labels(list(POPULARITY_BANDS), np.arange(len(bands) + 1), bands)


def user_groups(dataset: Dataset, attribute: str) -> tuple[tuple[str, ...], Array]:
    """Return the names of the groups of users in a column, and each user's group or -1.

    `activity`, unless it is a column, is computed.
    """
    if attribute in dataset.user_attributes:
        cells = [[cell] for cell in dataset.user_attributes[attribute]]
        labels, groups = _labels(cells, "within", attribute), np.full(len(cells), -1, np.int32)
        groups[np.diff(labels.offsets) > 0] = labels.codes
        return tuple(labels.names), groups
    _require_activity(attribute, dataset.user_attributes)
    ratings = np.bincount(dataset.train.users, minlength=len(dataset.user_ids))
    return ACTIVITY_BANDS, _bands(ratings, ratings > 0, ACTIVITY_CUTS)


def label_names(outline: Outline, attribute: str) -> list[str] | None:
    """Return the labels that `item_labels` will find, or None if they are not known yet."""
    if attribute not in outline.items:
        _require_popularity(attribute, outline.items)
        return list(POPULARITY_BANDS)
    cells = outline.items[attribute]
    return cells and _item_labels(cells, outline.separator, attribute).names


def check_user_column(outline: Outline, attribute: str) -> None:
    """Refuse an attribute that `user_groups` will refuse."""
    if attribute not in outline.users:
        _require_activity(attribute, outline.users)
    elif cells := outline.users[attribute]:
        _labels([[cell] for cell in cells], "within", attribute)


def _require_popularity(attribute: str, columns: Collection[str]) -> None:
    if attribute != POPULARITY:
        cause = unknown("column of the items", attribute, [*columns, POPULARITY])
        raise KeyedError(["attribute"], cause)


def _require_activity(attribute: str, columns: Collection[str]) -> None:
    if attribute != ACTIVITY:
        cause = unknown("column of the users", attribute, [*columns, ACTIVITY])
        hint = "" if columns else " (other columns come from a `users` table)"
        raise KeyedError(["within"], cause + hint)


def _item_labels(cells: list[str], separator: str, attribute: str) -> Labels:
    # A space as the separator must not make labels of the words of "(no genres listed)".
    parts = [[] if cell.lower() in NO_LABEL else cell.split(separator) for cell in cells]
    return _labels(parts, "attribute", attribute)


def _bands(counts: Array, weights: Array, cuts: tuple[float, float]) -> Array:
    """Band by the share of the weight that lies at greater counts, so that equal counts stay together."""
    _, level = np.unique(-counts, return_inverse=True)
    at_level = np.bincount(level, weights)
    above = (np.cumsum(at_level) - at_level) / at_level.sum()
    return np.searchsorted(cuts, above, side="right")[level].astype(np.int32)


def _labels(cells: list[list[str]], key: str, attribute: str) -> Labels:
    spelling = canonical_spellings(part.strip() for cell in cells for part in cell)
    names = sorted(set(spelling.values()))
    if not 0 < len(names) <= limits.LABELS:
        cause = f"{attribute!r} has {len(names):,} values, and needs 1 to {limits.LABELS}"
        raise KeyedError([key], cause)
    index = {name: code for code, name in enumerate(names)}
    spelling_codes = {written: index[name] for written, name in spelling.items()}
    held = [
        dict.fromkeys(
            spelling_codes[part] for part in map(str.strip, cell) if part in spelling_codes
        )
        for cell in cells
    ]
    codes = np.array([code for cell in held for code in cell], np.int32)
    return Labels(names, start_offsets(np.array([len(cell) for cell in held])), codes)
