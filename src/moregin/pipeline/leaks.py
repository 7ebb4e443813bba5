"""Signs that an outside model was trained on the ratings that validation holds out."""

import logging

import numpy as np

from moregin.core.errors import InputError
from moregin.core.notes import WHOLE, warn
from moregin.core.types import Dataset, Lists

log = logging.getLogger(__name__)

ADVICE = (
    "Train the model on validation_train.tsv, which `moregin run splits` writes, and leave only "
    "the items of that file out of its candidates"
)
SURE_HITS = 5  # Random lists that expect this many have none less than once in a hundred times.
DEPTH = 10
SUSPECT_RATIO = 1.5


def require_held_out_items(source: str, candidates: Lists, validation: Dataset) -> None:
    """Refuse candidates without any held-out item, as from a model that had seen and skipped them."""
    held_out, train = validation.test, validation.train
    if not len(held_out) or (candidates.find_positions(held_out.users, held_out.items) >= 0).any():
        return
    users = held_out.users[np.isin(held_out.items, train.items)]
    unseen = len(np.unique(train.items)) - np.bincount(train.users, minlength=candidates.n_users)
    by_chance = np.minimum(candidates.lengths[users] / unseen[users], 1).sum()
    found = f"{source}: its candidates hold none of the {len(held_out):,} validation ratings"
    if by_chance < SURE_HITS:
        warn(log, f"{found}, so accuracy can choose no setting. {ADVICE}", WHOLE)
        return
    raise InputError(
        f"{found}, where random ones would hold about {by_chance:,.0f}. So the model seems to have "
        f"been given them, as part of train.tsv. {ADVICE}"
    )


def count_hits(candidates: Lists, dataset: Dataset) -> tuple[int, int]:
    """Return the held-out ratings among each user's first few candidates, and the most possible."""
    first = candidates.head(DEPTH)
    held_out = np.bincount(dataset.test.users, minlength=first.n_users)
    hits = dataset.test.holds(first.users, first.items)
    return int(hits.sum()), int(np.minimum(held_out, first.lengths).sum())


def warn_if_too_accurate(source: str, validation: tuple[int, int], test: tuple[int, int]) -> None:
    """Warn if a model finds far more on validation than on the test set, by `count_hits`."""
    (hits, possible), test_rate = validation, test[0] / max(test[1], 1)
    if hits - 3 * hits**0.5 > SUSPECT_RATIO * test_rate * possible:
        warn(
            log,
            f"{source}: its first {DEPTH} candidates make {hits / possible:.1%} of the possible "
            f"hits, and those for the test set only {test_rate:.1%}. The model may have been "
            f"trained on the validation ratings, which would mislead the tuning. {ADVICE}",
            WHOLE,
        )
