"""Each user's best list by branch and bound, where items have several categories.

A list that has n items of a category, and should have d, *covers* min(d, n) of it. For any price p
from 0 to 1 that is at most (1 - p) d + p n, even if no item counts for more than d. So prices make
the worth of a list linear, and the best items at those prices give an upper bound.

The work is limited. Where it would not suffice, the search looks only for lists that beat the best
so far by a *margin*, which is then added to the bound.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from moregin.core.compiled import Kernel
from moregin.core.progress import with_progress
from moregin.core.types import Array
from moregin.rerank.joint.deficits import add_to_deficits, start_deficits
from moregin.rerank.joint.greedy import ROUNDING, Choice
from moregin.rerank.joint.problem import Buckets, Items, Priced, Problem

WORK = 60_000  # The search weighs about this many candidates for each user.
MOST_SHARES = 10  # One attempt may use the work of this many users.
ROOT_STEPS, NODE_STEPS = 12, 3
FIRST_PRICE = 0.7
STEP = 1.3  # At a step of 1, the prices would just close the gap if it were linear.
MARGIN_STEP = 0.02
BLOCK_USERS = 2048  # Progress is told between blocks.


class Search(NamedTuple):
    """The scratch space of one user's search. A *depth* is a number of items taken so far.

    Attributes:
        buckets: The bucket of each of the user's entries.
        kinds: The kind of each entry.
        worths: Each entry's worth apart from calibration.
        gains: Each entry's worth at the present prices.
        free: The entries that may still be taken at each depth.
        n_free: Their number.
        path: The entry taken at each depth.
        taken: The worth of the entries taken above each depth, with what they cover.
        deficits: How many items each category still lacks at each depth.
        prices: The categories' prices at each depth.
        top: The entries with the greatest gains, in order.
        excess: How many more items those give each category than it lacks.
        best: The entries of the best list so far.
        thresholds: A priority between each rank's and the next one's.
    """

    buckets: Array
    kinds: Array
    worths: Array
    gains: Array
    free: Array
    n_free: Array
    path: Array
    taken: Array
    deficits: Array
    prices: Array
    top: Array
    excess: Array
    best: Array
    thresholds: Array

    @staticmethod
    def of(problem: Problem) -> "Search":
        """Make room for any user of the problem."""
        k, n_categories = len(problem.objective.rank_weights), problem.items.n_categories
        buckets = problem.buckets
        n_entries = np.add.reduceat(
            buckets.stops - buckets.starts, buckets.user_offsets[:-1], dtype=np.int32
        ).max()
        return Search(
            buckets=np.zeros(n_entries, np.int64),
            kinds=np.zeros(n_entries, np.uint32),
            worths=np.zeros(n_entries),
            gains=np.zeros(n_entries),
            free=np.zeros((k + 1, n_entries), np.uint32),
            n_free=np.zeros(k + 1, np.int64),
            path=np.zeros(k, np.uint32),
            taken=np.zeros(k + 1),
            deficits=np.zeros((k + 1, n_categories)),
            prices=np.zeros((k + 1, n_categories)),
            top=np.zeros(k + 1, np.uint32),
            excess=np.zeros(n_categories),
            best=np.zeros(k, np.uint32),
            thresholds=np.zeros(k),
        )


def branch_and_bound(problem: Problem, priced: Priced, greedy: Choice) -> Choice:
    """Improve the greedy lists under the same penalties, and make `penalised` an upper bound.

    Where exposure is constrained the lists stay as they are, and the bound ignores their order.
    """
    slots, search, work = greedy.slots.copy(), Search.of(problem), int(WORK * problem.effort)
    starts, sums = range(0, len(slots), BLOCK_USERS), (0.0, 0.0)
    for start in with_progress(starts, len(starts), "Searching each user's lists"):
        users = start, min(start + BLOCK_USERS, len(slots))
        sums = _search(priced, greedy.keep_duals, work, search, users, sums, slots)
    return replace(greedy, slots=slots, tally=problem.tally(slots), penalised=sums[0])


@Kernel
def _search(
    priced: Priced,
    keep_duals: Array,
    work: int,
    search: Search,
    block: tuple[int, int],
    so_far: tuple[float, float],
    slots: Array,
) -> tuple[float, float]:
    """Improve a range of users' `slots`, with about this much work for each.

    Return the summed bound and the margin, which go on from those `so_far`.
    """
    items, users, buckets, objective, _, _ = priced
    total, margin = so_far
    for user in range(block[0], block[1]):
        counted = users.quotas[user, 0]
        search.deficits[0], search.prices[0], search.excess[:] = 0, FIRST_PRICE, 0
        start_deficits(user, users, search.deficits[0])
        fixed, start = _weigh(user, priced, 1 + keep_duals[user], slots[user], search)
        floor = objective.keep * users.top_scores[user] - ROUNDING
        # Miscalibration is 2, less twice the share of the list that is covered.
        total += fixed - 2 * objective.weight - keep_duals[user] * floor
        if not counted:
            continue
        weight = 2 * objective.weight / counted
        for category in range(items.n_categories):
            start += weight * min(search.excess[category], search.deficits[0, category])

        bound, best, spent = _relax(0, counted, weight, start, 0.0, ROOT_STEPS, items, search)
        n_free, gap = search.n_free[0], max(bound - best, 0.0)
        for place in range(n_free):
            search.free[-1, place] = search.free[0, place]
        while bound > best + margin:
            best, used = _branch(counted, weight, best, margin, MOST_SHARES * work, items, search)
            spent += used
            if used <= MOST_SHARES * work:
                break
            margin, search.n_free[0] = max(2 * margin, gap / 4), n_free
            for place in range(n_free):
                search.free[0, place] = search.free[-1, place]
        total += max(best, min(bound, best + margin))
        # The next user's margin is wider if this one's took too much work, and else narrower.
        margin = max(margin + MARGIN_STEP * max(gap, margin) * min(spent / work - 1, 2), 0.0)

        if best > start and not items.by_exposure.any():
            _take_best(users.lengths[user], floor, buckets, search, slots[user])
    return total, margin


@Kernel
def _take_best(length: int, floor: float, buckets: Buckets, search: Search, slots: Array) -> None:
    """Put the best list in `slots`, unless its summed score is below the floor."""
    score = 0.0
    for rank in range(length):
        bucket, earlier = search.buckets[search.best[rank]], 0
        for entry in search.best[:rank]:
            earlier += search.buckets[entry] == bucket
        score += buckets.values[buckets.starts[bucket] + earlier]
    for rank in range(length if score >= floor else 0):
        slots[rank] = search.buckets[search.best[rank]]


@Kernel
def _weigh(
    user: int, priced: Priced, score_weight: float, slots: Array, search: Search
) -> tuple[float, float]:
    """Fill in a user's entries, and leave those with a category free.

    Return the worth that does not depend on which of those are taken, and the worth of the ones in
    `slots`, whose counts are added to `search.excess`. Exposure is charged at fixed thresholds, as
    in the greedy pick's bound.
    """
    items, users, buckets, objective, first_cell, penalties = priced
    length, weights, thresholds = users.lengths[user], objective.rank_weights, search.thresholds
    ranked, on_categories = items.by_exposure.any(), len(items.by_exposure) - 1
    fixed, listed, n_entries, n_top = 0.0, 0.0, 0, 0
    if ranked:
        for rank in range(length):
            kind = buckets.kinds[slots[rank]]
            thresholds[rank] = -_penalty(user, kind, True, priced)
        for rank in range(length - 1):
            thresholds[rank] = (thresholds[rank] + thresholds[rank + 1]) / 2
            fixed += (weights[rank] - weights[rank + 1]) * (rank + 1) * thresholds[rank]
    search.n_free[0] = 0
    for bucket in range(buckets.user_offsets[user], buckets.user_offsets[user + 1]):
        kind, n_listed = buckets.kinds[bucket], 0
        net = -_penalty(user, kind, False, priced)
        cell = first_cell[users.blocks[user, on_categories]]
        cell += items.combinations[kind, on_categories]
        net -= (len(weights) / max(users.quotas[user, 0], 1) - 1) * penalties[cell]
        if ranked:
            priority = -_penalty(user, kind, True, priced)
            net += weights[length - 1] * priority
            for rank in range(length - 1):
                net += (weights[rank] - weights[rank + 1]) * max(priority - thresholds[rank], 0)
        for rank in range(length):
            n_listed += slots[rank] == bucket
        add_to_deficits(kind, float(n_listed), items, search.excess)
        for entry in range(buckets.starts[bucket], buckets.stops[bucket]):
            worth = score_weight * buckets.values[entry] + net
            search.buckets[n_entries], search.kinds[n_entries] = bucket, kind
            search.worths[n_entries] = search.gains[n_entries] = worth
            if items.uncategorised[kind]:
                n_top = _rank(n_entries, n_top, users.quotas[user, 1], search)
            else:
                search.free[0, search.n_free[0]] = n_entries
                search.n_free[0] += 1
                listed += worth * (entry - buckets.starts[bucket] < n_listed)
            n_entries += 1
    for place in range(n_top):
        fixed += search.worths[search.top[place]]
        search.best[users.quotas[user, 0] + place] = search.top[place]
    return fixed, listed


@Kernel
def _penalty(user: int, kind: int, by_exposure: bool, priced: Priced) -> float:
    """Sum an item's penalties in the constraints that measure exposure, or in the others."""
    items, users, _, _, first_cell, penalties = priced
    penalty = 0.0
    for constraint in range(len(items.by_exposure)):
        if items.by_exposure[constraint] == by_exposure:
            cell = first_cell[users.blocks[user, constraint]] + items.combinations[kind, constraint]
            penalty += penalties[cell]
    return penalty


@Kernel
def _rank(entry: int, n_top: int, most: int, search: Search) -> int:
    """Put an entry in its place in `search.top`, which keeps the best `most`. Return their number."""
    place = n_top
    while place and search.gains[search.top[place - 1]] < search.gains[entry]:
        search.top[place] = search.top[place - 1]
        place -= 1
    search.top[place] = entry
    return min(n_top + 1, most)


@Kernel
def _relax(
    depth: int,
    length: int,
    weight: float,
    best: float,
    margin: float,
    n_steps: int,
    items: Items,
    search: Search,
) -> tuple[float, float, int]:
    """Bound the lists below a depth. Return the bound, the best list's worth and the work done.

    The prices take subgradient steps, and each step's top entries are tried as a list. Entries stop
    being free once no list that beats the best by the margin can have them.
    """
    deficits, prices, excess = search.deficits[depth], search.prices[depth], search.excess
    free, gains, n_left, least, work = search.free[depth], search.gains, length - depth, np.inf, 0
    for _ in range(n_steps):
        n_free, n_top, floor = search.n_free[depth], 0, -np.inf
        if n_free < n_left:
            return -np.inf, best, work
        work += n_free + len(deficits) + n_left
        kind, cover = -1, 0.0
        for entry in free[:n_free]:
            if search.kinds[entry] != kind:
                kind, cover = search.kinds[entry], 0.0
                for part in range(items.category_offsets[kind], items.category_offsets[kind + 1]):
                    category = items.categories[part]
                    cover += prices[category] * min(items.fractions[kind], deficits[category])
            gains[entry] = search.worths[entry] + weight * cover
            if gains[entry] > floor:
                n_top = _rank(entry, n_top, n_left, search)
                floor = gains[search.top[n_top - 1]] if n_top == n_left else floor

        bound = worth = search.taken[depth]
        for category in range(len(deficits)):
            excess[category] = -deficits[category]
        for entry in search.top[:n_left]:
            bound, worth, kind = (
                bound + gains[entry],
                worth + search.worths[entry],
                search.kinds[entry],
            )
            for part in range(items.category_offsets[kind], items.category_offsets[kind + 1]):
                category = items.categories[part]
                excess[category] += min(items.fractions[kind], deficits[category])
        norm = 0.0
        for category in range(len(deficits)):
            bound += weight * (1 - prices[category]) * deficits[category]
            worth += weight * (deficits[category] + min(excess[category], 0))
            movable = prices[category] > 0 if excess[category] > 0 else prices[category] < 1
            norm += movable * weight * excess[category] ** 2
        if worth > best + ROUNDING:
            best = worth
            for rank in range(length):
                search.best[rank] = search.path[rank] if rank < depth else search.top[rank - depth]
        least, lead = min(least, bound), bound - best - margin
        if lead <= ROUNDING or not norm:
            return -np.inf, best, work

        n_kept = 0
        for entry in free[:n_free]:
            free[n_kept] = entry
            n_kept += gains[entry] >= floor - lead
        search.n_free[depth] = n_kept
        for category in range(len(deficits)):
            prices[category] = min(
                max(prices[category] - STEP * lead / norm * excess[category], 0.0), 1.0
            )
    return least, best, work


@Kernel
def _branch(
    length: int,
    weight: float,
    best: float,
    margin: float,
    allowed: int,
    items: Items,
    search: Search,
) -> tuple[float, int]:
    """Search depth first for lists that beat the best by a margin. Return the best, and the work.

    Unless the work is more than allowed, no list beats the returned worth by the margin.
    """
    free, n_free, depth, work = search.free, search.n_free, 0, 0
    while work <= allowed and depth >= 0:
        if depth == length - 1:
            search.prices[depth] = 1  # The last item's gain is then exact.
        bound, best, used = _relax(depth, length, weight, best, margin, NODE_STEPS, items, search)
        work += used
        if bound <= best + margin or depth == length - 1:
            depth -= 1
            continue
        # Lists with the top entry come first. Those without it have no use for its bucket.
        search.path[depth] = entry = search.top[0]
        n_with, n_without, kind = 0, 0, search.kinds[entry]
        for other in free[depth, : n_free[depth]]:
            free[depth + 1, n_with] = free[depth, n_without] = other
            n_with += other != entry
            n_without += search.kinds[other] != kind
        n_free[depth + 1], n_free[depth] = n_with, n_without
        search.taken[depth + 1] = search.taken[depth] + search.worths[entry]
        for category in range(items.n_categories):
            search.deficits[depth + 1, category] = search.deficits[depth, category]
            search.prices[depth + 1, category] = search.prices[depth, category]
        depth += 1
        for part in range(items.category_offsets[kind], items.category_offsets[kind + 1]):
            cover = min(items.fractions[kind], search.deficits[depth, items.categories[part]])
            search.deficits[depth, items.categories[part]] -= cover
            search.taken[depth] += weight * cover
    return best, work
