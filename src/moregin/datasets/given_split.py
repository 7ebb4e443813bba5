"""The parts of a split that comes as files, made disjoint."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from moregin.core.errors import InputError, quoted
from moregin.core.notes import warn
from moregin.core.types import Dataset, Interactions

log = logging.getLogger(__name__)


def with_held_out(
    dataset: Dataset, parts: Mapping[str, Interactions], sources: Mapping[str, str]
) -> Dataset:
    """Add the validation and test sets. A pair that is in several parts stays in the earliest.

    `parts` and `sources`, which name them in messages, are in the order train, validation, test.
    """
    parts = dict(parts)
    for earlier, later in combinations(parts, 2):
        rated = parts[later]
        shared = parts[earlier].holds(rated.users, rated.items)
        if shared.all():
            raise InputError(f"{sources[later]}: all its ratings are in {sources[earlier]} too")
        if shared.any():
            user, item = rated.users[shared][0], rated.items[shared][0]
            warn(
                log,
                f"{sources[later]}: {shared.sum():,} of its {len(rated):,} ratings overlap with "
                f"{sources[earlier]}. They count only there",
                shared.mean(),
                f", such as user {dataset.user_ids[user]!r} and item {dataset.item_ids[item]!r}",
            )
            parts[later] = rated.take(~shared)
    for part in list(parts)[1:]:
        _report_untrained_users(dataset, parts[part], sources[part], sources["train"])
    return replace(dataset, test=parts["test"], validation=parts.get("validation"))


def _report_untrained_users(
    dataset: Dataset, held_out: Interactions, source: str, train: str
) -> None:
    """Count the users who are held out and have no training rating, and refuse if all are."""
    users = np.unique(held_out.users)
    new_users = [dataset.user_ids[user] for user in users[~dataset.has_history()[users]]]
    if len(new_users) == len(users):
        raise InputError(
            f"{source}: none of its users ({quoted(new_users, 3)}) is in {train}; do the ids match?"
        )
    if new_users:
        warn(
            log,
            f"{source}: {len(new_users):,} of its {len(users):,} users are not in {train}. No "
            "model can know them, so they count for no method's accuracy",
            len(new_users) / len(users),
            f": {quoted(new_users, 3)}",
        )


def report_untrained_items(dataset: Dataset, sources: Mapping[str, str]) -> None:
    """Count the held-out ratings that a model of the training set cannot find."""
    for part in list(sources)[1:]:
        held_out = getattr(dataset, part)
        if count := int((~np.isin(held_out.items, dataset.train.items)).sum()):
            warn(
                log,
                f"{sources[part]}: {count:,} of its {len(held_out):,} ratings are of items that are "
                f"not in {sources['train']}. They stay, though the built-in models list no such item",
                count / len(held_out),
            )
