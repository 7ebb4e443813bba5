"""A split as plain tables, for training an outside model on the same data."""

import numpy as np

from moregin.core.types import Array, Dataset, Interactions


def rating_columns(dataset: Dataset, part: Interactions) -> dict[str, Array]:
    """Return the training or the test set, with the dataset's own ids."""
    return {
        "user": np.array(dataset.user_ids, dtype=object)[part.users],
        "item": np.array(dataset.item_ids, dtype=object)[part.items],
        "rating": part.ratings,
    } | ({} if part.times is None else {"timestamp": part.times})


def item_columns(dataset: Dataset) -> dict[str, Array]:
    """Return the items with their groups, categories and other attributes."""
    return {name: np.array(cells, dtype=object) for name, cells in dataset.item_columns().items()}
