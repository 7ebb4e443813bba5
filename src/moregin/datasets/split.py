"""Training and test sets."""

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
    method: Literal["user_temporal", "global_temporal", "random"] = "user_temporal"
    test_fraction: Annotated[float, Between(0.001, 0.999)] = 0.2
    seed: Annotated[int, Between(0, 2**32 - 1)] = 42


def split(dataset: Dataset, settings: Settings) -> Dataset:
    """Cut `dataset.train` in two. Applied to a split dataset, it cuts a validation set."""
    rated, n_users = dataset.train, len(dataset.user_ids)
    if settings.method == "random":
        # Drawn by (user, item), so that the order of the file's rows does not matter.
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
    together = np.zeros_like(rated.users) if settings.method == "global_temporal" else rated.users
    in_train = _earliest(together, times, 1 - Fraction(str(settings.test_fraction)))

    trained = np.bincount(rated.users[in_train], minlength=n_users) > 0
    counts = np.bincount(rated.users, minlength=n_users)
    if (lost := ~trained & (counts > 0)).any():
        log.warning(
            f"Dropped {lost.sum():,} users who would have no training rating, with their "
            f"{counts[lost].sum():,} ratings; {(counts[lost] == 1).sum():,} of them have one rating"
        )
    train, test = rated.take(in_train), rated.take(~in_train & trained[rated.users])
    if not len(train) or not len(test):
        raise InputError("split: no user has both training and test ratings")
    log.info(
        f"Split {settings.method}: {len(train):,} training and {len(test):,} test ratings; "
        f"{trained.sum():,} users and {np.count_nonzero(np.bincount(train.items)):,} items in training"
    )
    return replace(dataset, train=train, test=test)


def _earliest(owners: Array, times: Array, share: Fraction) -> Array:
    """Each owner's first floor(share x n) rows by time, ties in file order."""
    counts = np.bincount(owners)
    quotas = np.array([count * share.numerator // share.denominator for count in counts.tolist()])
    order = np.lexsort((times, owners))
    earliest = np.empty(len(owners), bool)
    earliest[order] = ranks_of(offsets_of(counts)) < np.repeat(quotas, counts)
    return earliest
