"""This module converts between moregin's arrays and the pandas frames of users' functions."""

import logging
from collections.abc import Iterable
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from moregin.components.checks import BadResult
from moregin.core import Array, Dataset, Lists, offsets_of, ranks_of
from moregin.datasets.export import rating_columns
from moregin.datasets.scores import describe_padding, is_padding, ranked_candidates
from moregin.errors import quoted

log = logging.getLogger(__name__)


class Data:
    """This is the `data` of a model or a re-ranker. Its frames are made anew for each call."""

    def __init__(self, dataset: Dataset, lists: Lists | None = None) -> None:
        self._dataset, self._lists = dataset, lists

    @cached_property
    def train(self) -> pd.DataFrame:
        """This has `user`, `item`, `rating` and, where the data has one, `timestamp`."""
        return pd.DataFrame(rating_columns(self._dataset, self._dataset.train))

    @cached_property
    def items(self) -> pd.DataFrame:
        """This has `item`, `groups`, `categories` and the items' other columns."""
        frame = pd.DataFrame(self._dataset.item_columns())
        return _with_types(frame, self._dataset.item_attributes)

    @cached_property
    def users(self) -> pd.DataFrame:
        """This has `user` and the users' columns, for all who have training ratings or a list."""
        known = self._dataset.has_history()
        if self._lists is not None:
            known |= self._lists.lengths > 0
        attributes = self._dataset.user_attributes
        frame = pd.DataFrame({"user": self._dataset.user_ids, **attributes})
        return _with_types(frame, attributes)[known].reset_index(drop=True)

    @cached_property
    def test(self) -> pd.DataFrame:
        """This is withheld, so that nothing can be chosen on it."""
        raise AttributeError("only a metric is given data.test")


class DataWithTest(Data):
    """This is the `data` of a metric."""

    @cached_property
    def test(self) -> pd.DataFrame:
        """This has the columns of `train`."""
        return pd.DataFrame(rating_columns(self._dataset, self._dataset.test))


def frame_of(lists: Lists, dataset: Dataset) -> pd.DataFrame:
    """Return `user`, `item`, `score` and `rank`, with each user's rows in rank order."""
    return pd.DataFrame(
        {
            "user": pd.Index(dataset.user_ids).take(lists.users),
            "item": pd.Index(dataset.item_ids).take(lists.items),
            "score": lists.scores.astype(np.float64),
            "rank": ranks_of(lists.offsets) + 1,
        }
    )


def candidates_of(returned: Any, dataset: Dataset) -> Lists:
    """Read what a model returned, in any order of rows, and drop its padding."""
    source = "The model's frame"
    _check_columns(returned, ("user", "item", "score"))
    scores = _floats(returned["score"], "scores")
    if (padding := is_padding(scores)).any():
        dropped = describe_padding(scores[padding], "candidates")
        if padding.all():
            raise BadResult(f"only {dropped}")
        log.warning(f"{source}: dropped {dropped}")
        returned, scores = returned[~padding], scores[~padding]
    users, items = _pairs_of(returned, dataset)
    ranked = list(returned.columns).count("rank") == 1
    ranks = _floats(returned["rank"], "ranks") if ranked else None
    return ranked_candidates(source, users, items, scores, ranks, len(dataset.user_ids))


def final_lists_of(returned: Any, candidates: Lists, dataset: Dataset) -> Lists:
    """Read what a re-ranker returned. Its rows keep their order, and have no scores yet."""
    _check_columns(returned, ("user", "item"))
    users, items = _pairs_of(returned, dataset)
    offsets, order = (
        offsets_of(np.bincount(users, minlength=candidates.n_users)),
        np.argsort(users, kind="stable"),
    )
    lists = Lists(offsets, items[order], np.zeros(len(items)))
    _warn_if_not_sorted(returned.iloc[order], lists, candidates)
    return lists


def _warn_if_not_sorted(returned: pd.DataFrame, lists: Lists, candidates: Lists) -> None:
    """Warn of a re-ranker that writes new scores or ranks, and forgets to sort its rows by them."""
    positions = candidates.positions_of(lists.users, lists.items)
    given = {
        "score": -candidates.scores[positions],
        "rank": positions - candidates.offsets[lists.users] + 1,
    }
    for name, sign in (("score", -1), ("rank", 1)):
        if list(returned.columns).count(name) == 1:
            keys = sign * pd.to_numeric(returned[name], errors="coerce").astype(float).to_numpy()
            unsorted = (np.diff(keys) < 0) & (np.diff(lists.users) == 0)
            if unsorted.any() and not np.array_equal(keys, given[name]):
                log.warning(
                    f"The re-ranker's rows are not sorted by the new `{name}` that it gave them. "
                    "Only the order of the rows counts"
                )


def measurement_of(returned: Any, dataset: Dataset) -> float | Array:
    """Read what a metric returned: a number, or a Series indexed by user."""
    if isinstance(returned, np.generic | np.ndarray) and not returned.ndim:
        returned = returned.item()
    if isinstance(returned, Real):
        return float(returned)
    if not isinstance(returned, pd.Series) or returned.index.nlevels > 1:
        raise BadResult(f"a {type(returned).__name__}, not a number or a Series indexed by user")
    users = _user_codes(returned.index.to_series(), dataset)
    if (repeated := np.flatnonzero(np.bincount(users) > 1)).size:
        raise BadResult(f"several values for user {dataset.user_ids[repeated[0]]!r}")
    values = np.full(len(dataset.user_ids), np.nan)
    values[users] = _floats(returned, "values")
    return values


def _with_types(frame: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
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
    return (
        numbers if numbers.count() == len(filled) and not filled.str.match(r"0\d").any() else cells
    )


def _check_columns(returned: Any, columns: tuple[str, ...]) -> None:
    if not isinstance(returned, pd.DataFrame):
        raise BadResult(f"a {type(returned).__name__}, not a frame with {quoted(columns)}")
    if indexed := [
        name for name in columns if name in returned.index.names and name not in returned
    ]:
        raise BadResult(f"a frame with {quoted(indexed)} in its index; add .reset_index()")
    if any(list(returned.columns).count(name) != 1 for name in columns):
        raise BadResult(f"a frame with {quoted(returned.columns)}; it needs {quoted(columns)}")


def _pairs_of(returned: pd.DataFrame, dataset: Dataset) -> tuple[Array, Array]:
    users, items = (
        _user_codes(returned["user"], dataset),
        _codes(returned["item"], dataset.item_ids),
    )
    if (unknown := np.flatnonzero(items < 0)).size:
        item, user = str(returned["item"].iloc[unknown[0]]), dataset.user_ids[users[unknown[0]]]
        raise BadResult(f"the unknown item {item!r} for user {user!r}")
    return users, items


def _user_codes(ids: pd.Series, dataset: Dataset) -> Array:
    users = _codes(ids, dataset.user_ids)
    if (unknown := np.flatnonzero(users < 0)).size:
        raise BadResult(f"the unknown user {str(ids.iloc[unknown[0]])!r}")
    return users


def _codes(ids: pd.Series, known: list[str]) -> Array:
    """Return each id's position in `known`, or -1."""
    codes, distinct = pd.factorize(ids)
    positions = pd.Index(known).get_indexer(pd.Index([str(one) for one in distinct]))
    return np.append(positions, -1).astype(np.int32)[codes]


def _floats(column: pd.Series, what: str) -> Array:
    try:
        return column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise BadResult(f"{what} that are not numbers ({error})") from None
