"""The pandas frames that users' functions take and return, from and to moregin's arrays."""

import logging
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from moregin.components.checks import BadResult
from moregin.components.facts import parse_facts
from moregin.core.errors import quoted
from moregin.core.types import Array, Dataset, Lists, start_offsets
from moregin.datasets.scores import describe_padding, is_padding, ranked_candidates

log = logging.getLogger(__name__)


def lists_frame(lists: Lists, dataset: Dataset) -> pd.DataFrame:
    """Return `user`, `item`, `score` and `rank`, with each user's rows in rank order."""
    return pd.DataFrame(
        {
            "user": pd.Index(dataset.user_ids).take(lists.users),
            "item": pd.Index(dataset.item_ids).take(lists.items),
            "score": lists.scores.astype(np.float64),
            "rank": lists.ranks + 1,
        }
    )


def parse_candidates(returned: Any, dataset: Dataset) -> Lists:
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
    users, items = _pair_codes(returned, dataset)
    ranked = list(returned.columns).count("rank") == 1
    ranks = _floats(returned["rank"], "ranks") if ranked else None
    return ranked_candidates(source, users, items, scores, ranks, len(dataset.user_ids))


def parse_reranking(
    returned: Any, candidates: Lists, dataset: Dataset
) -> tuple[Lists, dict[str, Any]]:
    """Read a re-ranker's lists and facts. Its rows keep their order, and have no scores yet."""
    _check_columns(returned, ("user", "item"))
    facts = parse_facts(returned.attrs)
    users, items = _pair_codes(returned, dataset)
    offsets = start_offsets(np.bincount(users, minlength=candidates.n_users))
    order = np.argsort(users, kind="stable")
    lists = Lists(offsets, items[order], np.zeros(len(items)))
    _warn_if_not_sorted(returned.iloc[order], lists, candidates)
    return lists, facts


def _warn_if_not_sorted(returned: pd.DataFrame, lists: Lists, candidates: Lists) -> None:
    """Warn of a re-ranker that writes new scores or ranks, and forgets to sort its rows by them."""
    positions = candidates.find_positions(lists.users, lists.items)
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


def parse_measurement(returned: Any, dataset: Dataset) -> float | Array:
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


def _check_columns(returned: Any, columns: tuple[str, ...]) -> None:
    if not isinstance(returned, pd.DataFrame):
        raise BadResult(f"a {type(returned).__name__}, not a frame with {quoted(columns)}")
    if indexed := [
        name for name in columns if name in returned.index.names and name not in returned
    ]:
        raise BadResult(f"a frame with {quoted(indexed)} in its index; add .reset_index()")
    if any(list(returned.columns).count(name) != 1 for name in columns):
        raise BadResult(f"a frame with {quoted(returned.columns)}; it needs {quoted(columns)}")


def _pair_codes(returned: pd.DataFrame, dataset: Dataset) -> tuple[Array, Array]:
    users = _user_codes(returned["user"], dataset)
    items = _codes(returned["item"], dataset.item_ids)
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
    positions = pd.Index(known).get_indexer(pd.Index([str(name) for name in distinct]))
    return np.append(positions, -1).astype(np.int32)[codes]


def _floats(column: pd.Series, what: str) -> Array:
    try:
        return column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise BadResult(f"{what} that are not numbers ({error})") from None
