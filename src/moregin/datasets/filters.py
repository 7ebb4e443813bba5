"""The filters that leave out users and items with few ratings, before the split."""

import logging
from dataclasses import dataclass, replace
from itertools import compress
from typing import Annotated

import numpy as np

from moregin.core import limits
from moregin.core.bounds import Between
from moregin.core.errors import InputError
from moregin.core.notes import warn
from moregin.core.types import Array, Dataset, Interactions

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MinRatings:
    """The fewest ratings that a user and an item must have to stay."""

    user: Annotated[int, Between(0, limits.ROWS)] = 0
    item: Annotated[int, Between(0, limits.ROWS)] = 0


def filtered(dataset: Dataset, least: MinRatings, max_items: int | None = None) -> Dataset:
    """Keep the `max_items` most rated items, and of what remains the k-core.

    The k-core is what is left when users and items with too few ratings are dropped, again and
    again, until none has too few. The parts of a given split count together.
    """
    if least == MinRatings() and max_items is None:
        return dataset
    held = {"train": dataset.train, "validation": dataset.validation, "test": dataset.test}
    parts = {name: part for name, part in held.items() if part is not None}
    users = np.concatenate([part.users for part in parts.values()])
    items = np.concatenate([part.items for part in parts.values()])
    n_users, n_items = len(dataset.user_ids), len(dataset.item_ids)
    most_rated = np.zeros(n_items, bool)
    most_rated[np.argsort(-np.bincount(items, minlength=n_items), kind="stable")[:max_items]] = True
    stays = most_rated[items]
    while True:
        users, items = users[stays], items[stays]
        kept_users = np.bincount(users, minlength=n_users) >= least.user
        kept_items = most_rated & (np.bincount(items, minlength=n_items) >= least.item)
        if (stays := kept_users[users] & kept_items[items]).all():
            break

    rule = _in_words(least, max_items)
    kept = {name: _kept_ratings(part, kept_users, kept_items) for name, part in parts.items()}
    if emptied := [name for name in parts if len(parts[name]) and not len(kept[name])]:
        which = f"rating of `{emptied[0]}`" if len(dataset.test) else "rating"
        raise InputError(f"no {which} is left by {rule}; loosen that")
    warn(
        log,
        f"The filter ({rule}) keeps {len(users):,} of {sum(map(len, parts.values())):,} ratings, "
        f"{kept_users.sum():,} of {n_users:,} users and {kept_items.sum():,} of {n_items:,} items",
        1 - len(users) / sum(map(len, parts.values())),
    )
    return replace(
        dataset,
        user_ids=list(compress(dataset.user_ids, kept_users)),
        item_ids=list(compress(dataset.item_ids, kept_items)),
        groups=dataset.groups.take(np.flatnonzero(kept_items)),
        categories=dataset.categories.take(np.flatnonzero(kept_items)),
        train=kept["train"],
        validation=kept.get("validation"),
        test=kept["test"],
        item_attributes=_kept_cells(dataset.item_attributes, kept_items),
        user_attributes=_kept_cells(dataset.user_attributes, kept_users),
    )


def _in_words(least: MinRatings, max_items: int | None) -> str:
    rules = [f"max_items: {max_items}"] if max_items else []
    if least != MinRatings():
        rules.append(f"min_ratings: {{user: {least.user}, item: {least.item}}}")
    return ", then ".join(rules)


def _new_codes(kept: Array) -> Array:
    return (np.cumsum(kept) - 1).astype(np.int32)


def _kept_ratings(rated: Interactions, users: Array, items: Array) -> Interactions:
    kept = rated.take(users[rated.users] & items[rated.items])
    return replace(kept, users=_new_codes(users)[kept.users], items=_new_codes(items)[kept.items])


def _kept_cells(columns: dict[str, list[str]], kept: Array) -> dict[str, list[str]]:
    return {name: list(compress(cells, kept)) for name, cells in columns.items()}
