"""This module splits ratings into a training set and a test set."""

import logging
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Annotated, Literal

import numpy as np

from moregin.components import Between
from moregin.core import Array, Dataset, offsets_of, pair_keys, ranks_of
from moregin.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    """These are the settings of the split.

    Attributes:
        method: `user_temporal` holds out each user's latest ratings, `global_temporal` holds out
            the latest of all ratings, `leave_last_out` holds out each user's one latest rating,
            and `random` holds out a random part of each user's.
        test_fraction: This is the share of the ratings that is held out for testing.
            `leave_last_out` ignores it.
        seed: This seeds the `random` method. The other methods ignore it.
    """

    method: Literal["user_temporal", "global_temporal", "leave_last_out", "random"] = (
        "user_temporal"
    )
    test_fraction: Annotated[float, Between(0.001, 0.999)] = 0.2
    seed: Annotated[int, Between(0, 2**32 - 1)] = 42


def split(dataset: Dataset, settings: Settings) -> Dataset:
    """Split `dataset.train` into a training set and a test set.

    If the dataset is already split, the new test set serves as a validation set. Users who would
    have no training rating lose their test ratings too.
    """
    rated, n_users = dataset.train, len(dataset.user_ids)
    if settings.method == "random":
        # Draw in order of (user, item), so that the order of the file's rows does not matter.
        times = np.empty(len(rated))
        by_pair = np.argsort(pair_keys(rated.users, rated.items))
        times[by_pair] = np.random.default_rng(settings.seed).random(len(rated))
    elif rated.times is None:
        raise InputError(
            f"split: {settings.method} needs timestamps, and the ratings have none. Name their "
            "column (`columns: {timestamp: NAME}`), or use `split: {method: random}`"
        )
    else:
        times = rated.times
    partitions = np.zeros_like(rated.users) if settings.method == "global_temporal" else rated.users
    in_train = _earliest(partitions, times, _training_counts(np.bincount(partitions), settings))

    trained = np.bincount(rated.users[in_train], minlength=n_users) > 0
    counts = np.bincount(rated.users, minlength=n_users)
    if (dropped := ~trained & (counts > 0)).any():
        log.warning(
            f"Dropped {dropped.sum():,} users who would have no training rating, with their "
            f"{counts[dropped].sum():,} ratings; {(counts[dropped] == 1).sum():,} of them have "
            "one rating"
        )
    train, test = rated.take(in_train), rated.take(~in_train & trained[rated.users])
    if not len(train) or not len(test):
        raise InputError("split: no user has both training and test ratings")
    log.info(
        f"Split {settings.method}: {len(train):,} training and {len(test):,} test ratings; "
        f"{trained.sum():,} users and {np.count_nonzero(np.bincount(train.items)):,} items in training"
    )
    return replace(dataset, train=train, test=test)


def note_of(dataset: Dataset, settings: Settings, given: bool) -> list[str]:
    """Say for the report where the split is not by time, or not ours."""
    if given:
        return ["The training and test sets are the dataset's own files, and were not split here"]
    if settings.method != "random":
        return []
    reason = "The ratings have no timestamps. " if dataset.train.times is None else ""
    return [f"{reason}The split is random, with seed {settings.seed}"]


def as_given(dataset: Dataset, part: Literal["validation", "test"]) -> Dataset:
    """Return a given split's training set with one of its other parts as the test set."""
    return replace(dataset, test=getattr(dataset, part), validation=None)


def _training_counts(counts: Array, settings: Settings) -> Array:
    """Return how many of each partition's ratings are for training. A share is rounded down."""
    if settings.method == "leave_last_out":
        return counts - 1
    share = 1 - Fraction(str(settings.test_fraction))
    return np.array([count * share.numerator // share.denominator for count in counts.tolist()])


def _earliest(partitions: Array, times: Array, quotas: Array) -> Array:
    """Mark each partition's quota of earliest rows, with ties in file order."""
    counts = np.bincount(partitions)
    order = np.lexsort((times, partitions))
    earliest = np.empty(len(partitions), bool)
    earliest[order] = ranks_of(offsets_of(counts)) < np.repeat(quotas, counts)
    return earliest
