"""The split of ratings into a training set and a test set."""

import logging
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Annotated, Literal

import numpy as np

from moregin.core.bounds import Between
from moregin.core.errors import InputError
from moregin.core.notes import NONE, warn
from moregin.core.ordering import order_within_users
from moregin.core.types import Array, Dataset, Interactions, pair_keys, ranks_in_rows, start_offsets

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    """The settings of the split.

    Attributes:
        method: `user_temporal` holds out each user's latest ratings, `global_temporal` holds out
            the latest of all ratings, `leave_last_out` holds out each user's one latest rating,
            and `random` holds out a random part of each user's.
        test_fraction: The share of the ratings that is held out. `leave_last_out` ignores it.
        seed: For the `random` method, and for random ties.
        ties: Ratings of the same time are put in a `random` order, or stay in that of their `file`.
    """

    method: Literal["user_temporal", "global_temporal", "leave_last_out", "random"] = (
        "user_temporal"
    )
    test_fraction: Annotated[float, Between(0.001, 0.999)] = 0.2
    seed: Annotated[int, Between(0, 2**32 - 1)] = 42
    ties: Literal["random", "file"] = "random"


def split(dataset: Dataset, settings: Settings) -> Dataset:
    """Split `dataset.train` into a training set and a test set.

    Users who would have no training rating lose their test ratings too.
    """
    if settings.method != "random" and dataset.train.times is None:
        raise InputError(
            f"split: {settings.method} needs timestamps, and the ratings have none. Name their "
            "column (`columns: {timestamp: NAME}`), or use `split: {method: random}`"
        )
    train, test = _divided(dataset.train, settings)
    if not len(test):
        raise InputError("split: no user has both training and test ratings")
    log.info(
        f"Split {settings.method}: {len(train):,} training and {len(test):,} test ratings; "
        f"{len(np.unique(train.users)):,} users and {len(np.unique(train.items)):,} items in training"
    )
    return replace(dataset, train=train, test=test)


def for_validation(dataset: Dataset, settings: Settings) -> Dataset:
    """Return the dataset on which settings are chosen, whose test set is the validation set.

    Unless that is given, the training set is split again: at random, if it has no timestamps.
    Where no user has ratings to spare, the test set is empty.
    """
    if dataset.validation:
        return replace(dataset, test=dataset.validation, validation=None)
    if dataset.train.times is None:
        settings = replace(settings, method="random")
    train, test = _divided(dataset.train, settings)
    return replace(dataset, train=train if len(test) else dataset.train, test=test)


def split_notes(dataset: Dataset, settings: Settings, given: bool) -> list[str]:
    """Say for the report where the split is not by time, or not ours."""
    if given:
        return ["The training and test sets are the dataset's own files, and were not split here"]
    if settings.method != "random":
        return []
    reason = "The ratings have no timestamps. " if dataset.train.times is None else ""
    return [f"{reason}The split is random, with seed {settings.seed}"]


def _divided(rated: Interactions, settings: Settings) -> tuple[Interactions, Interactions]:
    """Return the earlier ratings, and the later ones of the users who have earlier ones."""
    partitions = np.zeros_like(rated.users) if settings.method == "global_temporal" else rated.users
    times = None if settings.method == "random" else rated.times
    tie_breakers = np.arange(len(rated), dtype=np.float64)
    if times is None or settings.ties == "random":
        # Draw in order of (user, item), so that the order of the file's rows does not matter.
        by_pair = np.argsort(pair_keys(rated.users, rated.items))
        tie_breakers[by_pair] = np.random.default_rng(settings.seed).random(len(rated))
    order = order_within_users(partitions, [*([] if times is None else [times]), tie_breakers])
    sizes = np.bincount(partitions)
    quotas = np.repeat(_training_counts(sizes, settings), sizes)
    in_train = np.empty(len(rated), bool)
    in_train[order] = ranks_in_rows(start_offsets(sizes)) < quotas
    if times is not None and settings.ties == "random":
        _count_ties(rated.users, partitions, times, in_train, settings.seed)

    counts = np.bincount(rated.users)
    trained = np.bincount(rated.users[in_train], minlength=len(counts)) > 0
    if (dropped := ~trained & (counts > 0)).any():
        warn(
            log,
            f"Dropped {dropped.sum():,} users who would have no training rating, with their "
            f"{counts[dropped].sum():,} ratings; {(counts[dropped] == 1).sum():,} of them have "
            "one rating",
            counts[dropped].sum() / counts.sum(),
        )
    return rated.take(in_train), rated.take(~in_train & trained[rated.users])


def _count_ties(users: Array, partitions: Array, times: Array, in_train: Array, seed: int) -> None:
    """Say how many users have a held-out rating of the same time as the last one for training."""
    latest = np.full(partitions.max() + 1, -np.inf)
    np.maximum.at(latest, partitions[in_train], times[in_train])
    if tied := len(np.unique(users[~in_train & (times == latest[partitions])])):
        warn(
            log,
            f"For {tied:,} of {len(np.unique(users)):,} users the split falls in a tie, among "
            f"ratings of the same time. Those are divided at random, with seed {seed}",
            NONE,
        )


def _training_counts(counts: Array, settings: Settings) -> Array:
    """Return how many of each partition's ratings are for training. A share is rounded down."""
    if settings.method == "leave_last_out":
        return counts - 1
    share = 1 - Fraction(str(settings.test_fraction))
    return np.array([count * share.numerator // share.denominator for count in counts.tolist()])
