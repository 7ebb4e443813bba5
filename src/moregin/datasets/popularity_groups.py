"""The bands of popularity as the groups, for `columns: {groups: popularity}`.

They are counted on the training ratings, so the catalogue only names them until those are known.
"""

from dataclasses import replace

import numpy as np

from moregin.core.attributes import POPULARITY, POPULARITY_BANDS, item_labels
from moregin.core.types import Dataset, Labels


def uncounted(n_items: int) -> Labels:
    """Return the bands as groups, with every item in all of them for now."""
    bands = np.arange(len(POPULARITY_BANDS), dtype=np.int32)
    offsets = np.arange(n_items + 1) * len(bands)
    return Labels(list(POPULARITY_BANDS), offsets, np.tile(bands, n_items))


def with_popularity_counted(dataset: Dataset) -> Dataset:
    """Put each item into its band, if the groups are `uncounted`. Call this after the split."""
    names, sizes = dataset.groups.names, np.diff(dataset.groups.offsets)
    if names != list(POPULARITY_BANDS) or (sizes[sizes > 0] < len(names)).any():
        return dataset
    return replace(dataset, groups=item_labels(dataset, POPULARITY))
