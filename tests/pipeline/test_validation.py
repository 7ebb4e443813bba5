"""Groups that are the bands of popularity must not tell of the validation ratings."""

from dataclasses import replace

import numpy as np

from moregin.core.attributes import item_labels
from moregin.datasets.split import Settings
from moregin.pipeline.validation import validation_split
from support import cases

DATASET = cases.synthetic_split(users=60, items=80, ratings=1500)
BANDS = item_labels(DATASET, "popularity")


def test_the_bands_are_counted_without_the_validation_set():
    inner = validation_split(replace(DATASET, groups=BANDS), Settings())
    counts = np.bincount(inner.train.items, minlength=len(inner.item_ids))
    above = np.array([counts[counts > count].sum() for count in counts]) / counts.sum()
    expected = (above >= 0.2).astype(int) + (above >= 0.8)
    assert inner.groups.codes.tolist() == expected.tolist() != BANDS.codes.tolist()


def test_other_groups_stay_even_under_the_names_of_the_bands():
    for groups in (DATASET.groups, replace(BANDS, codes=2 - BANDS.codes)):
        assert validation_split(replace(DATASET, groups=groups), Settings()).groups is groups
