"""A split as plain tables, for training an outside model on the same data."""

import numpy as np

from moregin.core import Array, Dataset, Interactions, Labels


def rating_columns(dataset: Dataset, part: Interactions) -> dict[str, Array]:
    return {
        "user": np.array(dataset.user_ids, dtype=object)[part.users],
        "item": np.array(dataset.item_ids, dtype=object)[part.items],
        "rating": part.ratings,
    } | ({} if part.times is None else {"timestamp": part.times})


def item_columns(dataset: Dataset, separator: str) -> dict[str, Array]:
    def joined(labels: Labels) -> Array:
        cells = [
            separator.join(labels.names[code] for code in held) for held in labels.of_each_item()
        ]
        return np.array(cells, dtype=object)

    return {
        "item": np.array(dataset.item_ids, dtype=object),
        "groups": joined(dataset.groups),
        "categories": joined(dataset.categories),
    }
