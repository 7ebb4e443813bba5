"""MOReGIn fills quotas for groups and categories, starting from the rarest bucket.

It comes from Gómez, Contreras, Boratto and Salamó (2024), "MOReGIn: Multi-Objective Recommendation
at the Global and Individual Levels".

Groups have quotas over all lists, and each user has a quota for each category. A *record* is one
candidate in one bucket. Phase 1 takes the records that fit both kinds of quota, phase 2 those that
fit the groups' quotas, and phase 3 fills the remaining slots by score.
"""

import itertools
import logging
from dataclasses import dataclass
from typing import Literal

import numpy as np

from moregin.combinations import kinds_of
from moregin.compiled import Kernel
from moregin.components import Context, Reranker, Reranking
from moregin.core import Array, Lists, offsets_of, ranks_of, rows_of
from moregin.rerank.candidate_buckets import CandidateBuckets

log = logging.getLogger(__name__)

EPSILON = 1e-9  # Three thirds of an item must fit a quota of one, despite rounding errors.
BATCHES = 16


@dataclass(frozen=True)
class Settings:
    """These are the settings of MOReGIn.

    Attributes:
        buckets: This says how an item with several groups is counted. With `sets`, its groups
            together have one bucket and one quota. With `each`, it stands in a bucket for each of
            its groups, and is charged only to the one that it is taken from.
    """

    buckets: Literal["sets", "each"] = "sets"


def rerank(candidates: Lists, context: Context, settings: Settings) -> Reranking:
    """Choose up to k candidates for each user, and list them in score order.

    The result's `phase` column says in which phase each item was taken.
    """
    targets, k = context.targets, context.k
    groups, categories = targets.groups, targets.categories
    by_sets = settings.buckets == "sets"
    shares = targets.set_shares if by_sets else targets.group_shares
    free_slots = np.minimum(candidates.lengths, k)
    group_quota = quotas(shares, int(free_slots.sum()))
    user_shares, category_quota = targets.user_shares, targets.user_shares.as_quotas(k)

    # Each of MOReGIn's buckets reads the entries of one candidate bucket, its source, and charges
    # them to one quota: that of their set of groups or, with `each`, that of one of their groups.
    by_labels = CandidateBuckets.of(candidates, kinds_of([categories, groups])[0], k)
    sets = groups.of_item[by_labels.items]
    source, group = (np.arange(len(sets)), sets) if by_sets else groups.each_label(sets)
    user = rows_of(by_labels.user_offsets)[source]
    combination = categories.of_item[by_labels.items[source]]
    # A bucket has a *part* for each of its categories.
    bucket_of_part, category = categories.each_label(combination)
    part_offsets = offsets_of(categories.sizes[combination].astype(np.int64))
    quota_cells = category_quota.cells_of(user[bucket_of_part], category)
    # The last cell stands for every quota of 0.
    quota_left = np.append(category_quota.values, 0)
    # Small shares come first. Of an item's several categories, the user's least liked counts.
    # Sums of fractions carry errors, which must not decide a tie.
    liking = _dense_ranks(np.append(user_shares.values.round(12), 0))
    liking = liking[user_shares.cells_of(user[bucket_of_part], category)]
    priority = _dense_ranks(shares)[group] << 32 | np.minimum.reduceat(liking, part_offsets[:-1])

    phases = np.zeros(len(candidates.items), np.int8)
    sizes, batches = np.diff(by_labels.starts)[source], _batches(priority)
    capacity = np.minimum.reduceat(quota_left[quota_cells], part_offsets[:-1])
    capacity = (capacity * categories.sizes[combination]).astype(np.int64)
    for phase, batch in itertools.product((1, 2), batches):
        # To keep the sort short, leave out the records that no remaining quota could admit.
        batch = batch[(group_quota[group[batch]] > 0) & (free_slots[user[batch]] > 0)]
        if phase == 1:
            offsets = offsets_of(np.minimum(sizes[batch], capacity[batch]))
        else:
            offsets, quota_left[:] = offsets_of(sizes[batch]), np.inf
        bucket = batch[rows_of(offsets)]
        position = by_labels.positions[by_labels.starts[source[bucket]] + ranks_of(offsets)]
        order = np.lexsort((position, -candidates.scores[position], priority[bucket]))
        records = position[order], bucket[order]
        labels = user, group, part_offsets, quota_cells
        _take(*records, *labels, free_slots, group_quota, quota_left, phases, phase)

    # Phase 3 ignores all quotas, so that every list is full.
    best = candidates.first_positions(k)
    free = (best >= 0) & (phases[best] == 0)
    phases[best[free & (np.cumsum(free, axis=1) <= free_slots[:, None])]] = 3

    taken = np.flatnonzero(phases)
    offsets = offsets_of(np.minimum(candidates.lengths, k))
    lists = Lists(offsets, candidates.items[taken], candidates.scores[taken])
    by_phase = np.bincount(phases[taken], minlength=4)[1:]
    if by_phase[2]:
        log.warning(
            f"MOReGIn: the candidates cannot fill every group's quota, so {by_phase[2]:,} of "
            f"{len(taken):,} items were taken by score alone"
        )
    facts = {"items_by_phase": by_phase.tolist()}
    return Reranking(lists, {"phase": phases[taken]}, facts, [targets.on_groups], calibrated=True)


def quotas(shares: Array, slots: int) -> Array:
    """Divide `slots` into whole quotas in proportion to `shares`.

    Each quota is rounded, and the largest absorbs the difference from `slots`. If that would make
    it negative, the next largest absorbs the rest.
    """
    rounded = np.round(shares * slots).astype(np.int64)
    for bucket in np.argsort(-shares, kind="stable"):
        rounded[bucket] = max(rounded[bucket] + slots - rounded.sum(), 0)
    return rounded


def _batches(priority: Array) -> list[Array]:
    """Divide the buckets into batches of rising priority. Equal ones stay in the same batch."""
    sample = np.sort(priority[:: 1 + len(priority) // 1000])
    edges = np.unique(sample[:: 1 + len(sample) // BATCHES])
    batch_of = np.searchsorted(edges, priority).astype(np.int8)
    return [np.flatnonzero(batch_of == batch) for batch in range(len(edges) + 1)]


def _dense_ranks(values: Array) -> Array:
    """Replace each value with its rank among the distinct values, counting from 0."""
    return np.unique(values, return_inverse=True)[1]


@Kernel
def _take(
    positions: Array,
    buckets: Array,
    user_of: Array,
    group_of: Array,
    part_offsets: Array,
    quota_cells: Array,
    free_slots: Array,
    group_quota: Array,
    category_quota: Array,
    phases: Array,
    phase: int,
) -> None:
    """Visit the records in order, and take each one that fits all the remaining quotas.

    Taking a record writes `phase` into `phases`, and lowers the quotas and the user's free slots.
    """
    for record in range(len(positions)):
        bucket = buckets[record]
        user, group = user_of[bucket], group_of[bucket]
        if phases[positions[record]] or free_slots[user] <= 0 or group_quota[group] <= 0:
            continue
        first, stop = part_offsets[bucket], part_offsets[bucket + 1]
        fraction, fits = 1 / (stop - first), True
        for part in range(first, stop):
            fits &= category_quota[quota_cells[part]] > fraction - EPSILON
        if not fits:
            continue
        phases[positions[record]] = phase
        free_slots[user] -= 1
        group_quota[group] -= 1
        for part in range(first, stop):
            category_quota[quota_cells[part]] -= fraction


MOREGIN = Reranker(rerank, settings=Settings, needs=["groups", "categories"])
