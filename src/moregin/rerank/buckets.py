"""MOReGIn fills quotas for groups and categories, starting from the rarest bucket.

It comes from Gómez, Contreras, Boratto and Salamó (2024), "MOReGIn: Multi-Objective Recommendation
at the Global and Individual Levels".

Groups have quotas over all lists, and each user has a quota for each category. A *record* is one
candidate in one bucket. Phase 1 takes the records that fit both kinds of quota, phase 2 those that
fit the groups' quotas, and phase 3 fills the remaining slots by score.

Phase 1 begins with the items of a user's first k that have no group, and those that have no category
and fit their group's quota. Other items without a group are never taken, and other items without
a category only in phase 2, after the rest of their group.
"""

import itertools
import logging
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from moregin.components import Context, Reranker, Reranking
from moregin.core.combinations import Combinations, item_kinds
from moregin.core.compiled import Kernel
from moregin.core.targets import Targets
from moregin.core.types import Array, Lists, entry_rows, ranks_in_rows, start_offsets
from moregin.core.user_shares import UserShares
from moregin.rerank.candidate_buckets import CandidateBuckets
from moregin.rerank.scores import without_masked
from moregin.rerank.unlabelled import Places, has_label

log = logging.getLogger(__name__)

EPSILON = 1e-9  # Three thirds of an item must fit a quota of one, despite rounding errors.
BATCHES = 16


@dataclass(frozen=True)
class Settings:
    """The settings of MOReGIn.

    Attributes:
        buckets: How an item with several groups is counted. With `sets`, its groups
            together have one bucket and one quota. With `each`, it stands in a bucket for each of
            its groups, and is charged only to the one that it is taken from.
    """

    buckets: Literal["sets", "each"] = "sets"


def rerank(candidates: Lists, context: Context, settings: Settings) -> Reranking:
    """Choose up to k candidates for each user, and list them in score order.

    The result's `phase` column says in which phase each item was taken.
    """
    candidates = without_masked(candidates, context.k)
    targets, k = context.targets, context.k
    groups, categories = targets.groups, _with_category_for_none(targets.categories)
    by_sets = settings.buckets == "sets"
    shares = targets.set_shares if by_sets else targets.group_shares
    if by_sets and not groups.sizes.all():
        shares = shares * (groups.sizes > 0) / shares[groups.sizes > 0].sum()
    user_shares, category_quota = targets.user_shares, targets.user_shares.as_quotas(k)

    phases, places = np.zeros(len(candidates.items), np.int8), Places.of(candidates, groups, k)
    phases[places.first[places.kept]] = 1
    free_slots = places.open.sum(axis=1)
    group_quota = quotas(shares, int(free_slots.sum()))

    # Each of MOReGIn's buckets reads the entries of one candidate bucket, its source, and charges
    # them to one quota: that of their set of groups or, with `each`, that of one of their groups.
    by_labels = CandidateBuckets.of(candidates, item_kinds([categories, groups])[0], k)
    sets = groups.of_item[by_labels.items]
    source, group = (np.arange(len(sets)), sets) if by_sets else groups.each_label(sets)
    user = entry_rows(by_labels.user_offsets)[source]
    combination = categories.of_item[by_labels.items[source]]
    uncategorised = targets.categories.sizes[combination] == 0
    # A bucket has a *part* for each of its categories.
    bucket_of_part, category = categories.each_label(combination)
    part_offsets = start_offsets(categories.sizes[combination].astype(np.int64))
    quota_cells = category_quota.find_cells(user[bucket_of_part], category)
    # Small shares come first. Of an item's several categories, the user's least liked counts.
    # Sums of fractions carry errors, which must not decide a tie.
    ranks = _dense_ranks(np.append(user_shares.values.round(12), 0))
    liking = ranks[user_shares.find_cells(user[bucket_of_part], category)]
    liking = np.where(uncategorised, len(ranks), np.minimum.reduceat(liking, part_offsets[:-1]))
    priority = _dense_ranks(shares)[group] << 32 | liking

    def records(batch: Array, sizes: Array) -> tuple[Array, Array]:
        """Return the position and the bucket of these buckets' first entries, in visiting order."""
        offsets = start_offsets(sizes)
        bucket = batch[entry_rows(offsets)]
        position = by_labels.positions[by_labels.starts[source[bucket]] + ranks_in_rows(offsets)]
        order = np.lexsort((position, -candidates.scores[position], priority[bucket]))
        return position[order], bucket[order]

    sizes, batches = np.diff(by_labels.starts)[source], _batches(priority)
    state = user, group, part_offsets, quota_cells, free_slots, group_quota
    unlimited = np.full(len(category_quota.values) + 1, np.inf)
    by_category = Places.of(candidates, targets.categories, k).with_one_open()
    position, bucket = records(np.flatnonzero(uncategorised), sizes[uncategorised])
    kept = np.isin(position, by_category.first[by_category.kept])
    _take(position[kept], bucket[kept], *state, unlimited, phases, 1)

    begun = candidates.pick(np.where(phases[places.first] > 0, places.first, -1))
    quota_left = _quotas_left(begun, targets, category_quota, k)
    capacity = np.minimum.reduceat(quota_left[quota_cells], part_offsets[:-1])
    capacity = (capacity * categories.sizes[combination]).astype(np.int64)
    for phase, batch in itertools.product((1, 2), batches):
        # To keep the sort short, leave out the records that no remaining quota could admit.
        batch = batch[(group_quota[group[batch]] > 0) & (free_slots[user[batch]] > 0)]
        if phase == 1:
            visited = records(batch, np.minimum(sizes[batch], capacity[batch]))
            _take(*visited, *state, quota_left, phases, phase)
        else:
            _take(*records(batch, sizes[batch]), *state, unlimited, phases, phase)

    # Phase 3 ignores all quotas, so that every list is full.
    best = places.first
    free = (best >= 0) & (phases[best] == 0)
    phases[best[free & (np.cumsum(free, axis=1) <= free_slots[:, None])]] = 3

    taken = np.flatnonzero(phases)
    offsets = start_offsets(np.minimum(candidates.lengths, k))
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


def _with_category_for_none(categories: Combinations) -> Combinations:
    """Give the items without a category one of their own, for which no user has a quota."""
    table = categories.table.copy()
    table[categories.sizes == 0, 0] = len(categories.names)
    return replace(categories, names=[*categories.names, ""], table=table)


def _quotas_left(begun: Lists, targets: Targets, cells: UserShares, k: int) -> Array:
    """Return the category quota in each of `cells`, less what these lists have of it, and then a 0.

    A user's quotas divide the places that items without a category have left. The last cell stands
    for every quota of 0.
    """
    categories, wanted, users = targets.categories, targets.user_shares, entry_rows(cells.offsets)
    uncategorised = ~has_label(categories, begun.items)
    n_places = k - np.bincount(begun.users[uncategorised], minlength=begun.n_users)
    shares = wanted.values[wanted.find_cells(users, cells.categories)]
    left = np.append(np.round((shares * n_places[users]).round(9)), 0)
    combinations = categories.of_item[begun.items]
    entry, category = categories.each_label(combinations)
    charged = cells.find_cells(begun.users[entry], category)
    np.subtract.at(left, charged, 1 / categories.sizes[combinations[entry]])
    return np.maximum(left, 0)


def _batches(priority: Array) -> list[Array]:
    """Divide the buckets into batches of rising priority. Equal ones stay in the same batch."""
    sample = np.sort(priority[:: 1 + len(priority) // 1000])
    edges = np.unique(sample[:: 1 + len(sample) // BATCHES])
    bucket_batches = np.searchsorted(edges, priority).astype(np.int8)
    return [np.flatnonzero(bucket_batches == batch) for batch in range(len(edges) + 1)]


def _dense_ranks(values: Array) -> Array:
    """Replace each value with its rank among the distinct values, counting from 0."""
    return np.unique(values, return_inverse=True)[1]


@Kernel
def _take(
    positions: Array,
    buckets: Array,
    bucket_users: Array,
    bucket_groups: Array,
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
        user, group = bucket_users[bucket], bucket_groups[bucket]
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
