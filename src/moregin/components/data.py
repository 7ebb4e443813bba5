"""The `data` that users' functions are given, as pandas frames."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from moregin.components.kinds import Context
from moregin.core import attributes
from moregin.core.attributes import ACTIVITY, POPULARITY
from moregin.core.types import Array, Dataset, Lists, entry_rows, ranks_in_rows, start_offsets
from moregin.datasets.export import rating_columns


class ModelData:
    """The `data` of a model. Its frames are made anew for each call."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self._known = dataset, dataset.has_history()

    def __getattr__(self, name: str) -> pd.DataFrame:
        if hasattr(MetricData, name) and not hasattr(type(self), name):
            whom = "a re-ranker or a metric" if hasattr(RerankerData, name) else "a metric"
            raise AttributeError(f"only {whom} is given data.{name}")
        return object.__getattribute__(self, name)

    @cached_property
    def train(self) -> pd.DataFrame:
        """The columns `user`, `item`, `rating` and, where the data has one, `timestamp`."""
        return pd.DataFrame(rating_columns(self._dataset, self._dataset.train))

    @cached_property
    def items(self) -> pd.DataFrame:
        """The columns `item`, `groups`, `categories`, the items' other columns, and `popularity`."""
        frame = _with_types(self._dataset.item_columns(), self._dataset.item_attributes)
        if POPULARITY not in frame:
            bands = attributes.item_labels(self._dataset, POPULARITY)
            frame[POPULARITY] = _named(bands.names, bands.codes)
        return frame

    @cached_property
    def users(self) -> pd.DataFrame:
        """`user`, the users' columns and `activity`, for all who have training ratings or a list."""
        columns = self._dataset.user_attributes
        frame = _with_types({"user": self._dataset.user_ids, **columns}, columns)
        if ACTIVITY not in frame:
            frame[ACTIVITY] = _named(*attributes.user_groups(self._dataset, ACTIVITY))
        return frame[self._known].reset_index(drop=True)


class RerankerData(ModelData):
    """The `data` of a re-ranker, with the shares that its lists are judged by."""

    def __init__(self, context: Context, lists: Lists) -> None:
        super().__init__(context.data)
        self._targets = context.targets
        self._known |= lists.lengths > 0

    @cached_property
    def targets(self) -> pd.DataFrame:
        """The least and the greatest share of each label, by entry and group of users."""
        rows = [
            (number, entry.attribute, entry.measure, group, *bounds)
            for number, entry in enumerate(self._targets.fairness)
            for group in entry.user_groups
            for bounds in zip(entry.labels.names, entry.low, entry.high, strict=True)
        ]
        columns = ["entry", "attribute", "measure", "user_group", "label", "low", "high"]
        return pd.DataFrame(rows, columns=columns)

    @cached_property
    def item_labels(self) -> pd.DataFrame:
        """The columns `entry`, `item` and `label`: what each item counts for."""
        rows = [
            (number, self._dataset.item_ids[item], entry.labels.names[label])
            for number, entry in enumerate(self._targets.fairness)
            for item, label in zip(*entry.labels.each_label(entry.labels.of_item), strict=True)
        ]
        return pd.DataFrame(rows, columns=["entry", "item", "label"])

    @cached_property
    def user_groups(self) -> pd.DataFrame:
        """The columns `entry`, `user` and `user_group`: where each user's list counts."""
        users = np.flatnonzero(self._known)
        rows = [
            (number, self._dataset.user_ids[user], entry.user_groups[group])
            for number, entry in enumerate(self._targets.fairness)
            for user, group in zip(users, entry.group_codes(users), strict=True)
            if group < len(entry.user_groups)
        ]
        return pd.DataFrame(rows, columns=["entry", "user", "user_group"])

    @cached_property
    def user_shares(self) -> pd.DataFrame:
        """The columns `user`, `category` and `share`, for the shares above 0."""
        shares = self._targets.user_shares
        offsets = start_offsets(shares.lengths * self._known)
        users = entry_rows(offsets)
        cells = shares.offsets[shares.row_of_user[users]] + ranks_in_rows(offsets)
        return pd.DataFrame(
            {
                "user": _named(self._dataset.user_ids, users),
                "category": _named(self._targets.categories.names, shares.categories[cells]),
                "share": shares.values[cells],
            }
        )

    @cached_property
    def item_shares(self) -> pd.DataFrame:
        """The columns `item`, `category` and `share`: how an item counts in a list's shares."""
        categories = self._targets.categories
        items, codes = categories.each_label(categories.of_item)
        return pd.DataFrame(
            {
                "item": _named(self._dataset.item_ids, items),
                "category": _named(categories.names, codes),
                "share": 1 / categories.sizes[categories.of_item[items]],
            }
        )


class MetricData(RerankerData):
    """The `data` of a metric, which alone has the test set."""

    @cached_property
    def test(self) -> pd.DataFrame:
        """The columns of `train`."""
        return pd.DataFrame(rating_columns(self._dataset, self._dataset.test))


def _named(names: Iterable[str], codes: Array) -> pd.Index:
    return pd.Index(list(names)).take(codes)


def _with_types(columns: dict[str, list[str]], names: Iterable[str]) -> pd.DataFrame:
    frame = pd.DataFrame(columns)
    for name in names:
        frame[name] = _typed(frame[name])
    return frame


def _typed(texts: pd.Series) -> pd.Series:
    """Return a column of numbers or truth values as such. Codes with leading zeros stay text."""
    cells = texts.where(texts != "")
    filled = texts[texts != ""]
    if len(filled) and filled.str.lower().isin(["true", "false"]).all():
        return cells.str.lower().map({"true": True, "false": False})
    numbers = pd.to_numeric(cells, errors="coerce")
    is_numeric = numbers.count() == len(filled) and not filled.str.match(r"0\d").any()
    return numbers if is_numeric else cells
