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

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from moregin.components import Context, Reranker, Reranking
from moregin.core.combinations import Combinations, item_kinds
from moregin.core.compiled import Kernel
from moregin.core.notes import warn
from moregin.core.progress import with_progress
from moregin.core.targets import Targets
from moregin.core.types import Array, Lists, entry_rows, ranks_in_rows, start_offsets
from moregin.core.user_shares import UserShares
from moregin.rerank.candidate_buckets import CandidateBuckets
from moregin.rerank.scores import without_masked
from moregin.rerank.unlabelled import Places, has_label

log = logging.getLogger(__name__)

EPSILON = 1e-9  # Three thirds of an item must fit a quota of one, despite rounding errors.
BATCHES, CHUNK_BUCKETS = 32, 2**20
NO_CATEGORY = 2**31 - 1  # The liking for items without a category, which thus come last.

# Each of MOReGIn's buckets reads the entries of one candidate bucket, its source, and charges them
# to one quota: that of their set of groups or, with `each`, that of one of their groups.
Buckets = Array
SOURCE, GROUP = range(2)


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
    groups, categories = targets.groups, targets.categories
    by_sets = settings.buckets == "sets"
    shares = targets.set_shares if by_sets else targets.group_shares
    if by_sets and not groups.sizes.all():
        shares = shares * (groups.sizes > 0) / shares[groups.sizes > 0].sum()

    phases, places = np.zeros(len(candidates.items), np.int8), Places.of(candidates, groups, k)
    phases[places.first[places.kept]] = 1
    free_slots = places.open.sum(axis=1)
    group_quota = quotas(shares, int(free_slots.sum()))
    by_labels = CandidateBuckets.of(candidates, item_kinds([categories, groups])[0], k)
    liking, share_ranks = _liking(by_labels, categories, targets.user_shares), _dense_ranks(shares)

    def buckets_of(sources: Array) -> Buckets:
        """Return the buckets that read these candidate buckets."""
        sets = groups.of_item[by_labels.items[sources]]
        index, group = (slice(None), sets) if by_sets else groups.each_label(sets)
        return np.array([sources[index], group], np.int32)

    def priority(buckets: Buckets) -> Array:
        """Small shares come first."""
        return share_ranks[buckets[GROUP]] << 32 | liking[buckets[SOURCE]]

    def records(buckets: Buckets, most: Array | None = None) -> Array:
        """Return the position, the user and the group of the buckets' entries, in visiting order."""
        source, group = buckets
        user = np.searchsorted(by_labels.user_offsets, source, "right") - 1
        sizes = by_labels.starts[source + 1] - by_labels.starts[source]
        sizes = sizes if most is None else np.minimum(sizes, most[source])
        # To keep the sort short, leave out the records that no remaining quota could admit.
        offsets = start_offsets(sizes * ((group_quota[group] > 0) & (free_slots[user] > 0)))
        bucket = entry_rows(offsets)
        position = by_labels.positions[by_labels.starts[source[bucket]] + ranks_in_rows(offsets)]
        order = np.lexsort((position, -candidates.scores[position], priority(buckets[:, bucket])))
        return np.array([position[order], user[bucket[order]], group[bucket[order]]], np.int32)

    def take(visited: Array, phase: int, left: UserShares | None = None) -> None:
        catalogue = candidates.items, categories.of_item, categories.table, categories.sizes
        by_category = (left or UserShares.none(0)).arrays
        _take(visited, catalogue, by_category, free_slots, group_quota, phases, phase)

    by_category = Places.of(candidates, targets.categories, k).with_one_open()
    visited = records(buckets_of(np.flatnonzero(liking == NO_CATEGORY)))
    take(visited[:, np.isin(visited[0], by_category.first[by_category.kept])].copy(), 1)

    begun = candidates.pick(np.where(phases[places.first] > 0, places.first, -1))
    left, batches = _quotas_left(begun, targets, k), _batches(len(liking), buckets_of, priority)
    # No more items of a bucket fit than each of its categories has room for.
    capacity = np.empty(len(liking), np.int8)
    _least_of_categories(by_labels, categories, left, capacity, categories.sizes)
    for batch in batches:
        take(records(np.hstack(batch), capacity), 1, left)
    for batch in with_progress(batches, len(batches), "Filling the groups' quotas"):
        take(records(np.hstack(batch)), 2)

    # Phase 3 ignores all quotas, so that every list is full.
    best = places.first
    free = (best >= 0) & (phases[best] == 0)
    phases[best[free & (np.cumsum(free, axis=1) <= free_slots[:, None])]] = 3

    taken = np.flatnonzero(phases)
    offsets = start_offsets(np.minimum(candidates.lengths, k))
    lists = Lists(offsets, candidates.items[taken], candidates.scores[taken])
    by_phase = np.bincount(phases[taken], minlength=4)[1:]
    if by_phase[2]:
        warn(
            log,
            f"MOReGIn: the candidates cannot fill every group's quota, so {by_phase[2]:,} of "
            f"{len(taken):,} items were taken by score alone",
            by_phase[2] / len(taken),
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


def _liking(by_labels: CandidateBuckets, categories: Combinations, shares: UserShares) -> Array:
    """Rank the users' shares, and give each candidate bucket that of its least liked category."""
    # Sums of fractions carry errors, which must not decide a tie.
    ranks = _dense_ranks(np.append(shares.values.round(12), 0))[:-1].astype(float)
    liking, ones = np.empty(len(by_labels.items), np.int32), np.ones(len(categories.table))
    _least_of_categories(
        by_labels, categories, replace(shares, values=ranks), liking, ones, NO_CATEGORY
    )
    return liking


def _quotas_left(begun: Lists, targets: Targets, k: int) -> UserShares:
    """Return each user's category quotas, less what these lists have of them.

    A user's quotas divide the places that items without a category have left.
    """
    categories, wanted, cells = (
        targets.categories,
        targets.user_shares,
        targets.user_shares.as_quotas(k),
    )
    uncategorised, users = ~has_label(categories, begun.items), entry_rows(cells.offsets)
    n_places = k - np.bincount(begun.users[uncategorised], minlength=begun.n_users)
    shares = wanted.values[wanted.find_cells(users, cells.categories)]
    left = np.append(np.round((shares * n_places[users]).round(9)), 0)
    combinations = categories.of_item[begun.items]
    entry, category = categories.each_label(combinations)
    charged = cells.find_cells(begun.users[entry], category)
    np.subtract.at(left, charged, 1 / categories.sizes[combinations[entry]])
    return replace(cells, values=np.maximum(left[:-1], 0))


def _batches(
    n_sources: int, buckets_of: Callable[[Array], Buckets], priority: Callable[[Buckets], Array]
) -> list[tuple[Buckets, ...]]:
    """Divide the buckets into batches of rising priority. Equal ones stay in the same batch.

    A batch is in parts, since the priorities of all buckets at once would take too much memory.
    """
    sample = np.sort(priority(buckets_of(np.arange(0, n_sources, 1 + n_sources // 1000))))
    edges, parts = np.unique(sample[:: 1 + len(sample) // BATCHES]), []
    for first in range(0, n_sources, CHUNK_BUCKETS):
        buckets = buckets_of(np.arange(first, min(first + CHUNK_BUCKETS, n_sources)))
        batch = np.searchsorted(edges, priority(buckets)).astype(np.int8)
        stops = np.bincount(batch, minlength=len(edges) + 1).cumsum()
        parts.append(np.hsplit(buckets[:, np.argsort(batch, kind="stable")], stops[:-1]))
    return list(zip(*parts, strict=True))


def _least_of_categories(
    by_labels: CandidateBuckets,
    categories: Combinations,
    by_user: UserShares,
    least: Array,
    factors: Array,
    without: int = 0,
) -> None:
    """Give each candidate bucket its user's least value among its categories, times a factor."""
    catalogue = categories.of_item, categories.table, factors
    buckets, scratch = (by_labels.user_offsets, by_labels.items), np.zeros(len(categories.names))
    _find_least(
        buckets, catalogue, by_user.arrays, without, np.iinfo(least.dtype).max, scratch, least
    )


def _dense_ranks(values: Array) -> Array:
    """Replace each value with its rank among the distinct values, counting from 0."""
    return np.unique(values, return_inverse=True)[1]


@Kernel
def _find_least(
    buckets: tuple[Array, Array],
    catalogue: tuple[Array, Array, Array],
    by_user: tuple[Array, Array, Array, Array],
    without: int,
    most: int,
    values: Array,
    least: Array,
) -> None:
    (user_offsets, items), (combination_of_item, table, factors) = buckets, catalogue
    row_of_user, offsets, categories, stored = by_user
    for user in range(len(user_offsets) - 1):
        values[:] = 0
        for cell in range(offsets[row_of_user[user]], offsets[row_of_user[user] + 1]):
            values[categories[cell]] = stored[cell]
        for bucket in range(user_offsets[user], user_offsets[user + 1]):
            combination, found = combination_of_item[items[bucket]], np.inf
            for category in table[combination]:
                found = min(found, values[category] if category >= 0 else np.inf)
            least[bucket] = (
                int(min(found * factors[combination], most)) if found < np.inf else without
            )


@Kernel
def _take(
    records: Array,
    catalogue: tuple[Array, Array, Array, Array],
    category_quotas: tuple[Array, Array, Array, Array],
    free_slots: Array,
    group_quota: Array,
    phases: Array,
    phase: int,
) -> None:
    """Visit the records in order, and take each one that fits all the remaining quotas.

    Taking a record writes `phase` into `phases`, and lowers the quotas and the user's free slots.
    Category quotas without any users set no limit.
    """
    items, combination_of_item, table, sizes = catalogue
    quota_users, offsets, categories, left = category_quotas
    for record in range(records.shape[1]):
        position, user, group = records[0, record], records[1, record], records[2, record]
        if phases[position] or free_slots[user] <= 0 or group_quota[group] <= 0:
            continue
        if len(quota_users):
            combination, cells = (
                combination_of_item[items[position]],
                range(offsets[user], offsets[user + 1]),
            )
            fraction, n_fitting = 1 / sizes[combination], 0
            for cell in cells:
                for category in table[combination]:
                    n_fitting += category == categories[cell] and left[cell] > fraction - EPSILON
            if n_fitting < sizes[combination]:
                continue
            for cell in cells:
                for category in table[combination]:
                    left[cell] -= fraction * (category == categories[cell])
        phases[position] = phase
        free_slots[user] -= 1
        group_quota[group] -= 1


MOREGIN = Reranker(rerank, settings=Settings, needs=["groups", "categories"])
