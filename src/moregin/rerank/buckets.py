"""MOReGIn (Gómez, Contreras, Boratto and Salamó 2024): quotas, filled from the rarest bucket up."""

import logging
from dataclasses import dataclass
from functools import reduce

import numpy as np

from moregin.compiled import Kernel
from moregin.core import Array, Lists, offsets_of, ranks_of, rows_of
from moregin.rerank.result import Reranking
from moregin.rerank.shelves import Shelves
from moregin.settings import choice
from moregin.targets import Targets

log = logging.getLogger(__name__)

ROUNDING = 1e-9  # three thirds of an item fill a quota of one


@dataclass(frozen=True)
class Settings:
    # sets: an item's groups together are one bucket. each: it stands in the bucket of each.
    buckets: str = choice("sets", "each")


def rerank(candidates: Lists, targets: Targets, k: int, settings: Settings) -> Reranking:
    groups, categories = targets.groups, targets.categories
    by_sets = settings.buckets == "sets"
    shares = targets.set_shares if by_sets else targets.group_shares
    user_room = np.minimum(candidates.lengths, k)
    group_room = quotas(shares, int(user_room.sum()))
    # Sums of fractions carry noise, which must not decide a tie or the rounding of a half.
    user_shares = targets.user_shares.round(12)
    category_room = np.round((targets.user_shares * k).round(9))

    # A bucket is a shelf under its set of groups, or under one of them.
    shelves = Shelves.by_both_labels(candidates, targets, k)
    groups_of = np.arange(len(shares))[:, None] if by_sets else groups.table
    shelf, group = _each_label(groups_of, groups.of_item[shelves.items])
    user, combination = rows_of(shelves.of_user)[shelf], categories.of_item[shelves.items[shelf]]
    # Of an item's several categories, the user's least liked sets its turn, and all need room.
    turn = _dense_ranks(shares)[group] << 32
    turn |= _least(_dense_ranks(user_shares), user, categories.table, combination)

    phases = np.zeros(len(candidates.items), np.int8)
    for phase in (1, 2):
        # Only records that still have a chance are sorted.
        depth = np.diff(shelves.starts)[shelf] * (group_room[group] > 0) * (user_room[user] > 0)
        if phase == 1:
            fitting = _least(category_room, user, categories.table, combination)
            fitting *= categories.sizes[combination]
            depth = np.minimum(depth, fitting.astype(np.int64))
        else:
            category_room[:] = np.inf
        offsets = offsets_of(depth)
        bucket = rows_of(offsets)
        position = shelves.positions[shelves.starts[shelf[bucket]] + ranks_of(offsets)]
        order = np.lexsort((position, -candidates.scores[position], turn[bucket]))
        records = position[order], bucket[order]
        labels = user, group, combination, categories.table, 1 / categories.sizes
        _take(*records, *labels, user_room, group_room, category_room, phases, phase)

    best = candidates.first_positions(k)
    free = (best >= 0) & (phases[best] == 0)
    phases[best[free & (np.cumsum(free, axis=1) <= user_room[:, None])]] = 3

    taken = np.flatnonzero(phases)
    offsets = offsets_of(np.minimum(candidates.lengths, k))
    lists = Lists(offsets, candidates.items[taken], candidates.scores[taken])
    by_phase = np.bincount(phases[taken], minlength=4)[1:]
    if by_phase[2]:
        log.warning(
            f"MOReGIn: the candidates cannot fill every group's quota, so {by_phase[2]:,} of "
            f"{len(taken):,} items were taken by score alone"
        )
    return Reranking(lists, {"phase": phases[taken]}, {"items_by_phase": by_phase.tolist()})


def quotas(shares: Array, slots: int) -> Array:
    """Rounded, with the remainder on the largest; what that cannot give, the next gives."""
    rounded = np.round(shares * slots).astype(np.int64)
    for bucket in np.argsort(-shares, kind="stable"):
        rounded[bucket] = max(rounded[bucket] + slots - rounded.sum(), 0)
    return rounded


def _each_label(labels_of: Array, combinations: Array) -> tuple[Array, Array]:
    """(index into `combinations`, label), for every label of each."""
    index, column = np.nonzero((labels_of >= 0)[combinations])
    return index, labels_of[combinations[index], column]


def _least(by_category: Array, users: Array, categories_of: Array, combinations: Array) -> Array:
    """The lowest of each user's values among a combination's categories."""
    padded = np.where(categories_of < 0, categories_of[:, :1], categories_of)
    return reduce(np.minimum, (by_category[users, column[combinations]] for column in padded.T))


def _dense_ranks(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1].reshape(values.shape)


@Kernel
def _take(
    positions: Array,
    buckets: Array,
    user_of: Array,
    group_of: Array,
    combination_of: Array,
    categories_of: Array,
    amount_of: Array,
    user_room: Array,
    group_room: Array,
    category_room: Array,
    phases: Array,
    phase: int,
) -> None:
    for record in range(len(positions)):
        bucket = buckets[record]
        user, group, combination = user_of[bucket], group_of[bucket], combination_of[bucket]
        if phases[positions[record]] or user_room[user] <= 0 or group_room[group] <= 0:
            continue
        fits = True
        for column in range(categories_of.shape[1]):
            category = categories_of[combination, column]
            fits &= (
                category < 0 or category_room[user, category] > amount_of[combination] - ROUNDING
            )
        if not fits:
            continue
        phases[positions[record]] = phase
        user_room[user] -= 1
        group_room[group] -= 1
        for column in range(categories_of.shape[1]):
            if categories_of[combination, column] >= 0:
                category_room[user, categories_of[combination, column]] -= amount_of[combination]
