"""A few users' lists in words, for the report."""

from typing import Any

import numpy as np

from moregin.core.targets import Targets
from moregin.core.types import Dataset, Lists
from moregin.core.user_shares import UserShares

ACTIVITY_QUANTILES = (0.1, 0.5, 0.9)
MOST_ITEMS, MOST_CATEGORIES = 10, 5
TITLE_COLUMNS = ("title", "name")


class Examples:
    """A light, a middling and a heavy user. No result has a part in choosing them."""

    def __init__(self, dataset: Dataset, targets: Targets, candidates: Lists) -> None:
        self._dataset, self._targets = dataset, targets
        self._activity = np.bincount(dataset.train.users, minlength=len(dataset.user_ids))
        served = np.flatnonzero(candidates.lengths)
        by_activity = served[np.argsort(self._activity[served], kind="stable")]
        places = (int(quantile * len(served)) for quantile in ACTIVITY_QUANTILES if len(served))
        self._users = list(dict.fromkeys(int(by_activity[place]) for place in places))
        columns = {name.lower(): cells for name, cells in dataset.item_attributes.items()}
        self._titles = next((columns[name] for name in TITLE_COLUMNS if name in columns), None)

    def users(self) -> list[dict[str, Any]]:
        """Return each user's id, number of training ratings, and largest shares of categories."""
        return [
            {
                "user": self._dataset.user_ids[user],
                "ratings": int(self._activity[user]),
                "categories": self._largest_categories(user),
            }
            for user in self._users
        ]

    def lists(self, lists: Lists) -> list[list[dict[str, Any]]]:
        """Return the first items of each user's list."""
        listed = (
            lists.items[lists.offsets[user] : lists.offsets[user + 1]] for user in self._users
        )
        return [[self._item(item) for item in items[:MOST_ITEMS]] for items in listed]

    def _largest_categories(self, user: int) -> dict[str, float]:
        train, categories = self._dataset.train, self._targets.categories
        if not categories.names:
            return {}
        rated = train.items[train.users == user]
        shares = UserShares.of(categories, np.zeros_like(rated), rated, 1)
        largest = np.argsort(-shares.values, kind="stable")[:MOST_CATEGORIES]
        return {categories.names[shares.categories[at]]: float(shares.values[at]) for at in largest}

    def _item(self, item: int) -> dict[str, Any]:
        labels = {
            role: [held.names[code] for code in held.codes[slice(*held.offsets[item : item + 2])]]
            for role, held in self._dataset.labels.items()
        }
        title = self._titles[item] if self._titles else ""
        return {"item": self._dataset.item_ids[item], "title": title, **labels}
