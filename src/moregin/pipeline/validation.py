"""The dataset on which settings are chosen."""

from dataclasses import replace

import numpy as np

from moregin.core.attributes import POPULARITY, POPULARITY_BANDS, item_labels
from moregin.core.types import Dataset
from moregin.datasets.split import Settings, for_validation


def validation_split(dataset: Dataset, settings: Settings) -> Dataset:
    """Hold out the validation set. Groups that are the bands of popularity are counted without it."""
    inner, groups = for_validation(dataset, settings), dataset.groups
    if groups.names != list(POPULARITY_BANDS) or POPULARITY in dataset.item_attributes:
        return inner
    if not np.array_equal(groups.codes, item_labels(dataset, POPULARITY).codes):
        return inner  # They are the user's own, under the same names.
    return replace(inner, groups=item_labels(inner, POPULARITY))
