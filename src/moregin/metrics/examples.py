"""A few users' lists in words, for the report."""

from typing import Any

import numpy as np

from moregin.core.attributes import item_labels
from moregin.core.targets import Targets
from moregin.core.types import Dataset, Labels, Lists
from moregin.core.user_shares import UserShares
from moregin.metrics.accuracy import relevant

ACTIVITY_QUANTILES = (0.1, 0.5, 0.9)
MOST_ITEMS, MOST_CATEGORIES = 10, 5
TITLE_COLUMNS = ("title", "name")


class Examples:
    """A light, a middling and a heavy user. No result has a part in choosing them.

    Their ids are not kept, since the report is made to be sent.
    """

    def __init__(
        self,
        dataset: Dataset,
        targets: Targets,
        candidates: Lists,
        relevant_from: float | None = None,
    ) -> None:
        self._dataset, self._targets = dataset, targets
        self._activity = np.bincount(dataset.train.users, minlength=len(dataset.user_ids))
        served = np.flatnonzero(candidates.lengths)
        by_activity = served[np.argsort(self._activity[served], kind="stable")]
        places = (int(quantile * len(served)) for quantile in ACTIVITY_QUANTILES if len(served))
        self._users = list(dict.fromkeys(int(by_activity[place]) for place in places))
        test = relevant(dataset.test, relevant_from)
        self._relevant = {
            user: test.items[(test.users == user) & (test.ratings > 0)] for user in self._users
        }
        columns = {name.lower(): cells for name, cells in dataset.item_attributes.items()}
        self._titles = next((columns[name] for name in TITLE_COLUMNS if name in columns), None)
        shown = dict.fromkeys([*(aim.attribute for aim in targets.fairness), *dataset.labels])
        self._labels = {name: item_labels(dataset, name) for name in shown}

    def users(self) -> list[dict[str, Any]]:
        """Return each user's number of training ratings, and largest shares of categories."""
        return [
            {
                "ratings": int(self._activity[user]),
                "categories": self._largest_categories(user),
            }
            for user in self._users
        ]

    def lists(self, lists: Lists) -> list[list[dict[str, Any]]]:
        """Return the first items of each user's list."""
        starts, ends = lists.offsets[:-1], lists.offsets[1:]
        return [
            [self._item(user, item) for item in lists.items[starts[user] : ends[user]][:MOST_ITEMS]]
            for user in self._users
        ]

    def _largest_categories(self, user: int) -> dict[str, float]:
        train, categories = self._dataset.train, self._targets.categories
        if not categories.names:
            return {}
        rated = train.items[train.users == user]
        shares = UserShares.of(categories, np.zeros_like(rated), rated, 1)
        largest = np.argsort(-shares.values, kind="stable")[:MOST_CATEGORIES]
        return {categories.names[shares.categories[at]]: float(shares.values[at]) for at in largest}

    def _item(self, user: int, item: int) -> dict[str, Any]:
        dataset = self._dataset
        provider = dataset.item_attributes.get(dataset.headers.get("provider", ""))
        return {
            "item": dataset.item_ids[item],
            "title": self._titles[item] if self._titles else "",
            "provider": provider[item] if provider else "",
            "hit": item in self._relevant[user],
            "labels": {name: _names(held, item) for name, held in self._labels.items()},
        }


def _names(labels: Labels, item: int) -> list[str]:
    return [labels.names[code] for code in labels.codes[slice(*labels.offsets[item : item + 2])]]
