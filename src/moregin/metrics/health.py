"""Warnings where the test ratings or the lists make a metric say less than it seems to."""

import logging

import numpy as np

from moregin.core.notes import warn
from moregin.core.types import Dataset, Interactions, Lists
from moregin.metrics.accuracy import NdcgSettings, relevant
from moregin.metrics.record import unlabelled_shares

log = logging.getLogger(__name__)

WIDEST_SCALE = 10  # Ratings this far apart have exponential gains a thousand times apart.


def warn_of_test_ratings(test: Interactions, ndcg: NdcgSettings) -> None:
    """Warn of users who can have no hit, and of ratings that do not suit an exponential gain."""
    relevant_from = ndcg.relevant_from
    hits = test.take(relevant(test, relevant_from).ratings > 0)
    tested = np.bincount(test.users) > 0
    highest, lowest = np.zeros(len(tested)), np.full(len(tested), np.inf)
    np.maximum.at(highest, hits.users, hits.ratings)
    np.minimum.at(lowest, hits.users, hits.ratings)
    if count := int((tested & (highest == 0)).sum()):
        reach = f"of at least {relevant_from:g} (`relevant_from`)" if relevant_from else "above 0"
        warn(
            log,
            f"{count:,} of {tested.sum():,} users have no test rating {reach}, so their accuracy "
            "is 0 for any list",
            count / tested.sum(),
        )
    if ndcg.gain in ("exponential", "elliot") and (
        count := int((highest - lowest > WIDEST_SCALE).sum())
    ):
        warn(
            log,
            f"The exponential gain of `ndcg` does not suit these ratings: they reach "
            f"{highest.max():,g}, and those of {count:,} users lie more than {WIDEST_SCALE} apart, "
            "so little but a user's top item counts. Give `ndcg` the setting `gain: linear`",
            count / tested.sum(),
        )


def warn_of_unlabelled(lists: Lists, dataset: Dataset) -> None:
    """Say how much of the lists the shares of the groups, or of the categories, leave out."""
    for role, share in unlabelled_shares(lists, dataset).items():
        if share:
            log.warning(
                f"{share:.1%} of the listed items have none of the {role}, whose shares are of the rest"
            )


def warn_of_short_lists(lists: Lists, k: int, longest_cutoff: int = 0) -> None:
    """Warn of lists that have some items, but fewer than k, or than a cut-off above k."""
    lengths = lists.lengths[lists.lengths > 0]
    if (short := lengths[lengths < k]).size:
        warn(
            log,
            f"{len(short):,} of {len(lengths):,} users have a list shorter than k = {k}, of at "
            f"most {short.max():,} items. Accuracy counts the empty places as misses, and shares "
            "are of the listed items",
            len(short) / len(lengths),
        )
    if longest_cutoff > k and (count := int((lengths < longest_cutoff).sum())):
        log.warning(
            f"{count:,} of {len(lengths):,} users have a list shorter than the cut-off "
            f"{longest_cutoff:,}. Accuracy counts the empty places as misses"
        )
