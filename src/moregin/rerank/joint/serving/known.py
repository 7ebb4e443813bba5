"""What a fitted re-ranker remembers of its dataset."""

from dataclasses import dataclass

import numpy as np

from moregin.core.types import Array, Dataset, start_offsets


@dataclass(frozen=True)
class Known:
    """The ids, and the training items: user u's are `rated[offsets[u]:offsets[u + 1]]`."""

    users: list[str]
    items: list[str]
    offsets: Array
    rated: Array

    @staticmethod
    def of(dataset: Dataset) -> "Known":
        """Keep a dataset's ids, and who rated what."""
        train = dataset.train
        offsets = start_offsets(np.bincount(train.users, minlength=len(dataset.user_ids)))
        rated = train.items[np.lexsort((train.items, train.users))].astype(np.int32)
        return Known(dataset.user_ids, dataset.item_ids, offsets, rated)

    def rated_among(self, user: int, items: Array) -> Array:
        """Return those of some ascending items that the user rated."""
        rated = self.rated[self.offsets[user] : self.offsets[user + 1]]
        return (
            rated[items.take(items.searchsorted(rated), mode="clip") == rated]
            if len(items)
            else items
        )
