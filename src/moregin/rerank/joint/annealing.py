"""Simulated annealing of a few users' lists, where single improving swaps get stuck.

A random swap is taken if it loses little, and ever less as the temperature falls. A share beyond a
bound is fined for each item. A fine rises while its bound is broken and falls while it holds, so
the search keeps crossing the edge of what is allowed, where the best lists lie.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from moregin.core.compiled import Kernel
from moregin.core.types import Array
from moregin.rerank.joint.deficits import start_deficits
from moregin.rerank.joint.dual import dual_limits
from moregin.rerank.joint.greedy import ROUNDING
from moregin.rerank.joint.problem import Buckets, Items, Objective, Problem, Users
from moregin.rerank.joint.swaps import EPSILON

# A run tries each possible swap about this often, up to a number of tries in all.
TRIES, FEWEST_TRIES, MOST_TRIES = 1000, 5, 3_000_000
TRIES_PER_STAGE = 10  # After this many tries for each user, the temperature and the fines change.
HOT, COLD = 0.07, 0.012
HEATS = (1.0, 0.6, 1.5) * 3  # There is a run for each, with temperatures this much higher.
FINE_STEP, FINE_DECAY = 0.05, 0.02

# The variables have these rows of state, and the blocks the next.
COUNT, LOW, HIGH, UNDER_FINE, OVER_FINE, LIMIT, CHANGE = range(7)
ITEMS, WEIGHT, FINED, VIOLATION, NEW_FINED, NEW_VIOLATION = range(6)


class Walk(NamedTuple):
    """Lists that change, and all that follows from them. See `Variables` for the first fields.

    Attributes:
        amounts: What an item of each list counts in the categories' means.
        taken: How many entries the lists have of each bucket.
        deficits: How many items each list lacks of each category.
        spare: How much score each list may still lose under `keep`.
        by_variable: The variables' rows of state.
        by_block: The blocks' rows of state.
    """

    first_cell: Array
    block_offsets: Array
    cell_offsets: Array
    term_variables: Array
    term_amounts: Array
    amounts: Array
    slots: Array
    taken: Array
    deficits: Array
    spare: Array
    by_variable: Array
    by_block: Array


def anneal(
    problem: Problem, duals: Array, slots: Array, counts: Array, weights: Array
) -> Iterator[tuple[Array, Array]]:
    """Yield the best lists of each run from these, and their counts. Many users get no run.

    Lists are compared by their violations, which have a weight for each constraint, and then by
    their objective. No constraint may measure exposure.
    """
    variables, buckets = problem.variables, problem.buckets
    n_swaps = len(buckets.kinds) * slots.shape[1]
    # A try takes longer the more shares a list counts in.
    n_shares = sum(len(constraint.labels.names) for constraint in variables.constraints)
    n_tries = min(TRIES * n_swaps, MOST_TRIES * 50 // max(n_shares, 50))
    if n_tries < FEWEST_TRIES * n_swaps:
        return
    zeros, limits = np.zeros(len(duals)), dual_limits(variables, problem.items, problem.objective)
    fines = np.maximum(-duals, 0), np.maximum(duals, 0)
    by_block = [problem.totals * problem.has_users, variables.by_variable(weights), *[zeros] * 4]
    # A swap loses more at a greater weight, and more users have cheaper swaps among them.
    scale = (0.5 + problem.objective.weight / slots.shape[1]) * (10 / len(slots)) ** 0.4
    per_stage = TRIES_PER_STAGE * len(slots)
    temperatures = scale * np.geomspace(HOT, COLD, n_tries // per_stage + 1)
    for seed, heat in enumerate(HEATS, 1):
        walk = Walk(
            variables.first_cell,
            variables.block_offsets,
            variables.cell_offsets,
            variables.term_variables,
            variables.term_amounts,
            problem.amounts,
            slots.copy(),
            np.zeros(len(buckets.kinds), np.int32),
            np.zeros((len(slots), problem.items.n_categories)),
            np.zeros(len(slots)),
            np.array([counts, *problem.bounds, *fines, 2 * limits, zeros]),
            np.ascontiguousarray(np.array(by_block)[:, variables.block_offsets[:-1]]),
        )
        best = slots.copy(), counts.copy()
        arrays = problem.items, problem.users, buckets, problem.objective
        _run(*arrays, walk, heat * temperatures, per_stage, seed, *best)
        yield best


@Kernel
def _run(
    items: Items,
    users: Users,
    buckets: Buckets,
    objective: Objective,
    walk: Walk,
    temperatures: Array,
    n_tries: int,
    seed: int,
    best_slots: Array,
    best_counts: Array,
) -> None:
    """Try some swaps at each temperature, and keep the best lists that occur."""
    slots, taken, by_block = walk.slots, walk.taken, walk.by_block
    _start(items, users, buckets, objective, walk)
    violation = _adjust_fines(walk, 0.0)
    least_violation, gained, most_gained = violation, 0.0, 0.0
    for temperature in temperatures:
        violation = _adjust_fines(walk, temperature)
        for _ in range(n_tries):
            seed, draw = _random(seed)
            user = int(draw * len(slots))
            rank = int((draw * len(slots) - user) * users.lengths[user])
            seed, draw = _random(seed)
            first, stop = buckets.user_offsets[user], buckets.user_offsets[user + 1]
            # Buckets are in order of score, and the better ones are tried more often.
            leaving, entering = slots[user, rank], first + int(draw * draw * (stop - first))
            old_kind, new_kind = buckets.kinds[leaving], buckets.kinds[entering]
            head = buckets.starts[entering] + taken[entering]
            if (
                entering == leaving
                or head == buckets.stops[entering]
                or items.uncategorised[old_kind] != items.uncategorised[new_kind]
            ):
                continue
            score = (
                buckets.values[head] - buckets.values[buckets.starts[leaving] + taken[leaving] - 1]
            )
            if score < -walk.spare[user]:
                continue
            deficits = walk.deficits[user]
            fall = _add(old_kind, -1.0, items, deficits) + _add(new_kind, 1.0, items, deficits)
            gain = score + objective.weight / max(users.quotas[user, 0], 1) * fall
            seed, draw = _random(seed)
            room = gain - temperature * np.log(draw)
            if not _moves(
                users.blocks[user], old_kind, new_kind, walk.amounts[user], room, items, walk
            ):
                _add(new_kind, -1.0, items, deficits)
                _add(old_kind, 1.0, items, deficits)
                continue
            slots[user, rank], gained = entering, gained + gain
            taken[leaving] -= 1
            taken[entering] += 1
            walk.spare[user] += score
            violation = 0.0
            for block in range(by_block.shape[1]):
                violation += by_block[WEIGHT, block] * by_block[VIOLATION, block]
            tied = abs(violation - least_violation) <= EPSILON * (1 + least_violation / 1e4)
            if gained > most_gained + EPSILON if tied else violation < least_violation:
                least_violation, most_gained = violation, gained
                for owner in range(len(slots)):
                    for place in range(slots.shape[1]):
                        best_slots[owner, place] = slots[owner, place]
                for variable in range(len(best_counts)):
                    best_counts[variable] = walk.by_variable[COUNT, variable]


@Kernel
def _random(seed: int) -> tuple[int, float]:
    """Return the next seed of Park and Miller's generator, and a number between 0 and 1."""
    seed = seed * 48271 % 2147483647
    return seed, seed / 2147483647


@Kernel
def _start(items: Items, users: Users, buckets: Buckets, objective: Objective, walk: Walk) -> None:
    """Fill in what follows from the lists."""
    for user in range(len(walk.slots)):
        start_deficits(user, users, walk.deficits[user])
        walk.spare[user] = ROUNDING - objective.keep * users.top_scores[user]
        for bucket in walk.slots[user, : users.lengths[user]]:
            walk.spare[user] += buckets.values[buckets.starts[bucket] + walk.taken[bucket]]
            walk.taken[bucket] += 1
            _add(buckets.kinds[bucket], 1.0, items, walk.deficits[user])


@Kernel
def _add(kind: int, sign: float, items: Items, deficits: Array) -> float:
    """Add an item to a list, or take it out. Return the fall in miscalibration, in items."""
    fall = 0.0
    for part in range(items.category_offsets[kind], items.category_offsets[kind + 1]):
        category = items.categories[part]
        fall += abs(deficits[category])
        deficits[category] -= sign * items.fractions[kind]
        fall -= abs(deficits[category])
    return fall


@Kernel
def _moves(
    blocks: Array,
    old_kind: int,
    new_kind: int,
    amount: float,
    room: float,
    items: Items,
    walk: Walk,
) -> bool:
    """Change the counts by a swap, unless that raises the fines by `room` or more. Tell which."""
    by_variable, by_block = walk.by_variable, walk.by_block
    for block in blocks:
        room += by_block[FINED, block]
    n_changed = 0
    for constraint, block in enumerate(blocks):
        if room <= 0:
            break
        # The constraint on the categories comes last.
        size = amount if constraint == len(blocks) - 1 else 1.0
        for kind, change in ((old_kind, -size), (new_kind, size)):
            cell = walk.first_cell[block] + items.combinations[kind, constraint]
            for term in range(walk.cell_offsets[cell], walk.cell_offsets[cell + 1]):
                by_variable[CHANGE, walk.term_variables[term]] += change * walk.term_amounts[term]
        by_block[NEW_FINED, block], by_block[NEW_VIOLATION, block] = _fine(block, walk)
        room, n_changed = room - by_block[NEW_FINED, block], n_changed + 1
    for block in blocks[:n_changed]:
        for variable in range(walk.block_offsets[block], walk.block_offsets[block + 1]):
            by_variable[COUNT, variable] += (room > 0) * by_variable[CHANGE, variable]
            by_variable[CHANGE, variable] = 0
        if room > 0:
            by_block[FINED, block] = by_block[NEW_FINED, block]
            by_block[VIOLATION, block] = by_block[NEW_VIOLATION, block]
    return room > 0


@Kernel
def _fine(block: int, walk: Walk) -> tuple[float, float]:
    """Return a block's summed fines and its violation, with the pending changes."""
    by_variable, first, stop = (
        walk.by_variable,
        walk.block_offsets[block],
        walk.block_offsets[block + 1],
    )
    total, fined, violation = 0.0, 0.0, 0.0
    for variable in range(first, stop):
        total += by_variable[COUNT, variable] + by_variable[CHANGE, variable]
    per_item = 1 / max(total, EPSILON)
    for variable in range(first, stop):
        share = (by_variable[COUNT, variable] + by_variable[CHANGE, variable]) * per_item
        under = max(by_variable[LOW, variable] - share, 0.0)
        over = max(share - by_variable[HIGH, variable], 0.0)
        fined += under * by_variable[UNDER_FINE, variable] + over * by_variable[OVER_FINE, variable]
        violation += under + over
    violation *= walk.by_block[ITEMS, block]
    return fined * walk.by_block[ITEMS, block], violation if violation > EPSILON else 0.0


@Kernel
def _adjust_fines(walk: Walk, temperature: float) -> float:
    """Raise the fines of broken bounds and lower the others. Return the weighted violations."""
    by_variable, by_block, violation = walk.by_variable, walk.by_block, 0.0
    for block in range(by_block.shape[1]):
        first, stop = walk.block_offsets[block], walk.block_offsets[block + 1]
        total = max(by_variable[COUNT, first:stop].sum(), EPSILON)
        for variable in range(first, stop):
            share = by_variable[COUNT, variable] / total
            under, over = by_variable[LOW, variable] - share, share - by_variable[HIGH, variable]
            for row, beyond in ((UNDER_FINE, under), (OVER_FINE, over)):
                fine = by_variable[row, variable]
                if beyond * total > EPSILON:
                    fine = min(
                        fine + FINE_STEP * (fine + temperature), by_variable[LIMIT, variable]
                    )
                else:
                    fine *= 1 - FINE_DECAY
                by_variable[row, variable] = fine
        by_block[FINED, block], by_block[VIOLATION, block] = _fine(block, walk)
        violation += by_block[WEIGHT, block] * by_block[VIOLATION, block]
    return violation
