"""Checks of what components return, so that a fault cannot become a number."""

from dataclasses import replace

import numpy as np

from moregin.core.types import Array, Dataset, Lists


class BadResult(Exception):
    """What a component wrongly returned. `running` adds which component it was."""


def check_candidates(lists: Lists, data: Dataset) -> None:
    """Refuse a model's lists unless they hold distinct, unseen items with finite scores."""
    if not len(lists.items) and _all_is_rated(data):
        raise BadResult(
            "no candidates, because every user has rated every item that occurs in training"
        )
    untrained = np.repeat(~data.has_history(), lists.lengths)
    _refuse(untrained, lists, data, "item {item} for user {user}, who has no training ratings")
    _refuse(
        ~np.isfinite(lists.scores), lists, data, "the score {score} for user {user} and item {item}"
    )
    _check_distinct_and_unseen(lists, data)


def checked_final_lists(lists: Lists, candidates: Lists, data: Dataset) -> Lists:
    """Refuse a re-ranker's lists unless they hold distinct candidates, and give them their scores."""
    positions = candidates.find_positions(lists.users, lists.items)
    # Candidates are unseen, so the slower check is needed only to name a fault.
    if not len(positions) or positions.min() < 0 or not np.diff(np.sort(positions)).all():
        _check_distinct_and_unseen(lists, data)
        cause = "item {item} for user {user}, which is not among that user's candidates"
        _refuse(positions < 0, lists, data, cause)
    return replace(lists, scores=candidates.scores[positions])


def check_measurement(measured: float | Array, data: Dataset) -> None:
    """Refuse a metric's result unless it is finite. NaN may mark some users as not measured."""
    if not isinstance(measured, np.ndarray):
        if not np.isfinite(measured):
            raise BadResult(f"{measured}, which is not a finite number")
    elif (infinite := np.flatnonzero(np.isinf(measured))).size:
        raise BadResult(f"{measured[infinite[0]]} for user {data.user_ids[infinite[0]]!r}")
    elif np.isnan(measured).all():
        raise BadResult("a value for no user")


def _all_is_rated(data: Dataset) -> bool:
    train = data.train
    return len(train) == len(np.unique(train.users)) * len(np.unique(train.items))


def _check_distinct_and_unseen(lists: Lists, data: Dataset) -> None:
    if not len(lists.items):
        raise BadResult("no rows")
    _refuse(lists.repeats(), lists, data, "item {item} twice for user {user}")
    positions = lists.find_positions(data.train.users, data.train.items)
    seen = np.zeros(len(lists.items), bool)
    seen[positions[positions >= 0]] = True
    _refuse(seen, lists, data, "item {item} for user {user}, who rated it in training")


def _refuse(faults: Array, lists: Lists, data: Dataset, cause: str) -> None:
    if faults.any():
        at, count = int(faults.argmax()), int(faults.sum())
        user, item = data.user_ids[lists.users[at]], data.item_ids[lists.items[at]]
        more = f", and {count - 1:,} more such rows" if count > 1 else ""
        raise BadResult(
            cause.format(user=repr(user), item=repr(item), score=lists.scores[at]) + more
        )
