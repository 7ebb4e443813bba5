"""Made-up datasets in which some items lack a group or a category."""

from dataclasses import replace

import numpy as np


def partly_labelled(dataset, no_group, no_category, seed=0):
    """Take each item's groups, and its categories, away with these probabilities."""
    random, items = np.random.default_rng(seed), np.arange(len(dataset.item_ids))
    groups, categories = (
        labels.take(np.where(random.random(len(items)) < part, -1, items))
        for labels, part in ((dataset.groups, no_group), (dataset.categories, no_category))
    )
    return replace(dataset, groups=groups, categories=categories)
