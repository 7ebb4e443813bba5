"""A split dataset's sizes, and the data of the paper's Figure 1."""

from typing import Any

import numpy as np
from scipy.sparse import coo_array

from moregin.core.combinations import Combinations
from moregin.core.targets import Targets
from moregin.core.types import Dataset


def describe(dataset: Dataset, targets: Targets) -> dict[str, Any]:
    """Return the dataset's sizes, group shares and propensities, as values that JSON can hold.

    `propensity` is a groups x categories table. Each cell sums, over all users, the share of the
    user's training ratings that falls in that group and that category.
    """
    train, groups, categories = dataset.train, targets.groups, targets.categories
    per_user = np.bincount(train.users)
    # Each user's propensities sum to 1, and an item's part is divided among its labels.
    by_combination = coo_array(
        (1 / per_user[train.users], (groups.of_item[train.items], categories.of_item[train.items])),
        shape=(len(groups.table), len(categories.table)),
    ).tocsr()
    return {
        "users": int(np.count_nonzero(per_user)),
        "items": len(dataset.item_ids),
        "training_ratings": len(train),
        "test_ratings": len(dataset.test),
        "groups": groups.names,
        "categories": categories.names,
        "training_shares": groups.shares(groups.tally(train.items)).tolist(),
        "target_shares": targets.group_shares.tolist(),
        "propensity": (_parts(groups).T @ by_combination @ _parts(categories)).toarray().tolist(),
        "headers": dataset.headers,
        "items_with_uncounted_categories": int(
            (categories.sizes[categories.of_item] < np.diff(dataset.categories.offsets)).sum()
        ),
    }


def _parts(labels: Combinations) -> coo_array:
    """Return a combinations x labels matrix that divides each combination among its labels."""
    combinations, codes = labels.each_label(np.arange(len(labels.table)))
    shape = len(labels.table), len(labels.names)
    return coo_array((1 / labels.sizes[combinations], (combinations, codes)), shape=shape)
