"""Kernels that find and make single changes to lists.

A *swap* replaces the item at one rank with the head of another bucket. Where exposure is
constrained, it may also exchange the items at two ranks. Its *loss* is the fall in the penalised
objective. A *violation* is a disparity counted in items, and a swap's *reduction* is the fall in
the weighted sum of all violations.
"""

from typing import NamedTuple

import numpy as np

from moregin.core.compiled import Kernel
from moregin.core.types import Array
from moregin.rerank.joint.deficits import add_to_deficits, deficit_fall, start_deficits
from moregin.rerank.joint.greedy import ROUNDING
from moregin.rerank.joint.problem import Buckets, Items, Objective, Problem, Users

EPSILON = 1e-7  # A smaller change in a violation is a rounding error.
SWAP_REACH = 3.0  # A swap seldom lowers a block's violation by more items than this.
SWAP_COST = 1e-6  # Every swap loses this too, so that among free swaps the most useful is cheapest.

# A user's buckets have these rows of scratch space. A SLOPE is how fast an item in the bucket
# raises the weighted violations, for each unit of visibility (FLAT) or of exposure (RANKED).
TAKEN, VALUE, CALIBRATION, FLAT_PENALTY, RANKED_PENALTY, FLAT_SLOPE, RANKED_SLOPE = range(7)
# The variables have these rows of state, and the blocks the next.
COUNT, LOW, HIGH, SLOPE, CHANGE = range(5)
TOTAL, ITEMS, WEIGHT, VIOLATION = range(4)


class Neighbourhood(NamedTuple):
    """Some lists, and all that is needed to compute the losses of their swaps.

    `least_losses` remembers for each bucket the least loss of a swap that brings it in, so that a
    visit to a user need look only at a few buckets. `open_buckets` lists those, and the listed ones.
    `ruled_out` marks the first constraint's combinations that must not enter at the present rank.
    """

    items: Items
    users: Users
    buckets: Buckets
    objective: Objective
    first_cell: Array
    penalties: Array
    amounts: Array
    slots: Array
    least_losses: Array
    open_buckets: Array
    by_bucket: Array
    deficits: Array
    worths: Array
    losses: Array
    ruled_out: Array

    @staticmethod
    def of(problem: Problem, penalties: Array, slots: Array) -> "Neighbourhood":
        """Add scratch space to the problem. Swaps will change `slots` in place."""
        n_buckets = np.diff(problem.buckets.user_offsets).max()
        # Under `first` counting an item counts 1 in a short list too; the paper protocol's lists rest on it.
        unweighted = problem.exact and not problem.items.uncategorised.any()
        return Neighbourhood(
            problem.items,
            problem.users,
            problem.buckets,
            problem.objective,
            problem.variables.first_cell,
            penalties,
            np.ones(len(slots)) if unweighted else problem.amounts,
            slots,
            np.full(len(problem.buckets.kinds), -np.inf, np.float32),
            np.zeros(n_buckets, np.int64),
            np.zeros((7, n_buckets)),
            np.zeros(problem.items.n_categories),
            np.zeros(slots.shape[1]),
            np.zeros((slots.shape[1], n_buckets)),
            np.zeros(problem.items.combinations[:, :1].max(initial=0) + 1, bool),
        )


class Violations(NamedTuple):
    """The counts of all variables, which swaps keep up to date. See `Variables`."""

    block_offsets: Array
    cell_offsets: Array
    term_variables: Array
    term_amounts: Array
    by_variable: Array
    by_block: Array

    @staticmethod
    def of(problem: Problem, counts: Array, weights: Array) -> "Violations":
        """Start from these counts. `weights` gives the weight of each constraint's violations."""
        variables, zeros = problem.variables, np.zeros(len(counts))
        by_block = np.array(
            [zeros, problem.totals * problem.has_users, variables.by_variable(weights), zeros]
        )
        return Violations(
            variables.block_offsets,
            variables.cell_offsets,
            variables.term_variables,
            variables.term_amounts,
            np.array([counts, *problem.bounds, zeros, zeros]),
            np.ascontiguousarray(by_block[:, variables.block_offsets[:-1]]),
        )

    @property
    def counts(self) -> Array:
        """The variables' current counts."""
        return self.by_variable[COUNT]


@Kernel
def summed_miscalibration(near: Neighbourhood) -> float:
    """Return the sum of all lists' miscalibration."""
    total = 0.0
    for user in range(len(near.slots)):
        _find_deficits(user, near)
        counted = near.users.quotas[user, 0]
        for deficit in near.deficits:
            total += abs(deficit) / max(counted, 1)
        total += 0 if counted else 2
    return total


@Kernel
def swap_pass(
    near: Neighbourhood, state: Violations, limit: float, most_loss: float
) -> tuple[int, float]:
    """Visit each user, and make their swaps that lose at most `limit` for each unit of reduction.

    Only buckets with a swap that loses less than `most_loss` are looked at, and the listed ones.
    A user whose blocks have no violation is skipped. With a negative limit, it makes instead the
    swaps that raise the objective and have a reduction of at least 0. Return the number of swaps
    made, and the least cost of a useful swap that was left, or infinity.
    """
    for block in range(state.by_block.shape[1]):
        _update_block(block, state)
    offsets = near.buckets.user_offsets
    n_swaps, cheapest_left = 0, np.inf
    for user in range(len(near.slots)):
        for _ in range(4 * near.slots.shape[1]):
            greatest = _greatest_reduction(near.users.blocks[user], state)
            if limit >= 0 and not greatest:
                break
            ceiling = -SWAP_COST if limit < 0 else max(limit, cheapest_left)
            max_loss = ceiling if limit < 0 else min(ceiling * greatest, most_loss)
            n_open = _open_buckets(user, near, max_loss)
            if not n_open:
                break
            n_open = _find_losses(user, n_open, near, max_loss)
            cost, rank, other_rank, entering = _cheapest_swap(user, n_open, near, state, ceiling)
            if rank < 0:
                break
            if cost > limit >= 0:
                cheapest_left = cost
                break
            leaving = near.slots[user, rank]
            _reduction(user, rank, other_rank, entering, near, state, True)
            near.slots[user, rank] = entering
            if other_rank >= 0:
                near.slots[user, other_rank] = leaving
            near.least_losses[offsets[user] : offsets[user + 1]] = -np.inf
            n_swaps += 1
    return n_swaps, cheapest_left


@Kernel
def _greatest_reduction(blocks: Array, state: Violations) -> float:
    """Return about the most that one swap could reduce these blocks' violations, or 0 without any."""
    greatest = 0.0
    for block in blocks:
        violation = min(state.by_block[VIOLATION, block], SWAP_REACH)
        greatest += state.by_block[WEIGHT, block] * violation
    return greatest


@Kernel
def _open_buckets(user: int, near: Neighbourhood, max_loss: float) -> int:
    """Fill `near.open_buckets`, and return their number, or 0 if every swap loses too much."""
    first, stop = near.buckets.user_offsets[user], near.buckets.user_offsets[user + 1]
    n_open, by_bucket = 0, near.by_bucket
    for bucket in range(first, stop):
        n_open += near.least_losses[bucket] < max_loss
    if not n_open:
        return 0
    n_open, by_bucket[TAKEN, : stop - first] = 0, 0
    for rank in range(near.users.lengths[user]):
        by_bucket[TAKEN, near.slots[user, rank] - first] += 1
    for bucket in range(stop - first):
        near.open_buckets[n_open] = bucket
        n_open += (near.least_losses[first + bucket] < max_loss) | (by_bucket[TAKEN, bucket] > 0)
    return n_open


@Kernel
def _find_losses(user: int, n_open: int, near: Neighbourhood, max_loss: float) -> int:
    """Fill `near.losses` by rank and open bucket, and return how many buckets are still open.

    A bucket is closed if it must lose `max_loss` or more. The loss is infinite for a swap that is
    impossible, breaks `keep` or a quota, or repeats another.
    """
    items, users, buckets, objective = near.items, near.users, near.buckets, near.objective
    slots, by_bucket, deficits = near.slots, near.by_bucket, near.deficits
    first, length = buckets.user_offsets[user], users.lengths[user]
    open_buckets, kinds = near.open_buckets[:n_open], buckets.kinds[first:]
    _find_deficits(user, near)
    spare = ROUNDING - objective.keep * users.top_scores[user]
    calibration, n_uncategorised = objective.weight / max(users.quotas[user, 0], 1), 0
    on_categories = len(items.by_exposure) - 1 if items.n_categories else -1
    for bucket in open_buckets:
        by_bucket[VALUE, bucket] = buckets.values[buckets.starts[first + bucket]]
        if by_bucket[TAKEN, bucket]:
            start = buckets.starts[first + bucket]
            head = start + int(by_bucket[TAKEN, bucket])
            has_more = head < buckets.stops[first + bucket]
            by_bucket[VALUE, bucket] = buckets.values[head] if has_more else -np.inf
            for entry in range(start, head):
                spare += buckets.values[entry]
                n_uncategorised += items.uncategorised[kinds[bucket]]
        by_bucket[FLAT_PENALTY, bucket], by_bucket[RANKED_PENALTY, bucket] = 0, 0
        for constraint in range(len(items.by_exposure)):
            row = RANKED_PENALTY if items.by_exposure[constraint] else FLAT_PENALTY
            cell = near.first_cell[users.blocks[user, constraint]]
            cell += items.combinations[kinds[bucket], constraint]
            amount = near.amounts[user] if constraint == on_categories else 1.0
            by_bucket[row, bucket] += amount * near.penalties[cell]

    least_worth = np.inf
    for rank in range(length):
        leaving = slots[user, rank] - first
        value = buckets.values[buckets.starts[first + leaving] + int(by_bucket[TAKEN, leaving]) - 1]
        add_to_deficits(kinds[leaving], 1.0, items, deficits)
        near.worths[rank] = _net_score(value, leaving, rank, objective, by_bucket)
        near.worths[rank] += calibration * deficit_fall(kinds[leaving], items, deficits)
        add_to_deficits(kinds[leaving], -1.0, items, deficits)
        least_worth = min(least_worth, near.worths[rank])
    n_open = 0
    for bucket in open_buckets:
        # A net score is greatest at the first rank or the last, and calibration adds one item at most.
        value = by_bucket[VALUE, bucket]
        most = calibration + max(
            _net_score(value, bucket, 0, objective, by_bucket),
            _net_score(value, bucket, length - 1, objective, by_bucket),
        )
        near.least_losses[first + bucket] = least_worth - most
        if by_bucket[TAKEN, bucket] or least_worth - most < max_loss:
            open_buckets[n_open], n_open = bucket, n_open + 1
            by_bucket[CALIBRATION, bucket] = calibration * deficit_fall(
                kinds[bucket], items, deficits
            )

    for rank in range(length):
        leaving, losses, repeated = slots[user, rank] - first, near.losses[rank], False
        for below in range(rank + 1, length):
            repeated |= slots[user, below] == first + leaving
        if repeated and not objective.order_weight:
            losses[:n_open] = np.inf
            continue
        old = buckets.values[buckets.starts[first + leaving] + int(by_bucket[TAKEN, leaving]) - 1]
        mask, side = items.masks[kinds[leaving]], items.uncategorised[kinds[leaving]]
        may_cross = (length - n_uncategorised if side else n_uncategorised) < users.quotas[
            user, 1 - side
        ]
        add_to_deficits(kinds[leaving], 1.0, items, deficits)
        for option, bucket in enumerate(open_buckets[:n_open]):
            gain, value = by_bucket[CALIBRATION, bucket], by_bucket[VALUE, bucket]
            if mask & items.masks[kinds[bucket]]:
                gain = calibration * deficit_fall(kinds[bucket], items, deficits)
            gain += _net_score(value, bucket, rank, objective, by_bucket)
            allowed = bucket != leaving and old - value <= spare
            allowed &= may_cross or items.uncategorised[kinds[bucket]] == side
            losses[option] = near.worths[rank] - gain if allowed else np.inf
        add_to_deficits(kinds[leaving], -1.0, items, deficits)
    return n_open


@Kernel
def _net_score(
    value: float, bucket: int, rank: int, objective: Objective, by_bucket: Array
) -> float:
    """Return what an item adds to the penalised objective at a rank, apart from calibration."""
    exposure = objective.rank_weights[rank]
    penalty = by_bucket[FLAT_PENALTY, bucket] + exposure * by_bucket[RANKED_PENALTY, bucket]
    return (1 + objective.order_weight * (exposure - 1)) * value - penalty


@Kernel
def _find_deficits(user: int, near: Neighbourhood) -> None:
    """Fill `near.deficits` with how many items of each category a user's list lacks."""
    users, deficits = near.users, near.deficits
    deficits[:] = 0
    start_deficits(user, users, deficits)
    for rank in range(users.lengths[user]):
        add_to_deficits(near.buckets.kinds[near.slots[user, rank]], -1.0, near.items, deficits)


@Kernel
def _cheapest_swap(
    user: int, n_open: int, near: Neighbourhood, state: Violations, ceiling: float
) -> tuple[float, int, int, int]:
    """Return a user's cheapest swap below `ceiling`, or a rank of -1 if there is none.

    A swap is its cost, a rank, the other rank of an exchange or -1, and the entering bucket. The
    cost is the loss for each unit of reduction or, under a negative ceiling, the loss itself.
    """
    items, users, buckets, objective = near.items, near.users, near.buckets, near.objective
    slots, by_bucket, open_buckets = near.slots, near.by_bucket, near.open_buckets[:n_open]
    first, length, weights = buckets.user_offsets[user], users.lengths[user], objective.rank_weights
    on_categories = len(items.by_exposure) - 1 if items.n_categories else -1
    for bucket in open_buckets:
        near.least_losses[first + bucket] = np.inf
        by_bucket[FLAT_SLOPE, bucket], by_bucket[RANKED_SLOPE, bucket] = 0, 0
        for constraint in range(len(items.by_exposure)):
            block = users.blocks[user, constraint]
            if not state.by_block[VIOLATION, block]:
                continue
            row = RANKED_SLOPE if items.by_exposure[constraint] else FLAT_SLOPE
            cell = (
                near.first_cell[block]
                + items.combinations[buckets.kinds[first + bucket], constraint]
            )
            amount = near.amounts[user] if constraint == on_categories else 1.0
            for term in range(state.cell_offsets[cell], state.cell_offsets[cell + 1]):
                slope = amount * state.by_variable[SLOPE, state.term_variables[term]]
                by_bucket[row, bucket] += slope * state.term_amounts[term]

    best, least = (ceiling, -1, -1, -1), near.least_losses[first:]
    for rank in range(length):
        leaving = slots[user, rank] - first
        near.ruled_out[:] = False
        n_exchanges = length - rank - 1 if objective.order_weight else 0
        for option in range(n_open + n_exchanges):
            if option < n_open:
                entering, other_rank, loss = open_buckets[option], -1, near.losses[rank, option]
                exposure = weights[rank]
                most = by_bucket[FLAT_SLOPE, leaving] - by_bucket[FLAT_SLOPE, entering]
            else:
                other_rank = rank + 1 + option - n_open
                entering, most = slots[user, other_rank] - first, 0.0
                exposure = weights[rank] - weights[other_rank]
                loss = exposure * (_priority(user, rank, near) - _priority(user, other_rank, near))
            least[entering] = min(least[entering], loss)
            # Violations are convex, so their slopes say how much a swap can reduce them at most.
            most += exposure * (
                by_bucket[RANKED_SLOPE, leaving] - by_bucket[RANKED_SLOPE, entering]
            )
            if ceiling < 0:
                if loss < best[0] and most > -EPSILON and entering != leaving:
                    arguments = user, rank, other_rank, first + entering, near, state, False
                    if _reduction(*arguments) >= 0:
                        best = loss, rank, other_rank, first + entering
            elif most > EPSILON and max(loss, 0.0) + SWAP_COST < best[0] * most:
                combination = items.combinations[buckets.kinds[first + entering], 0]
                if other_rank < 0 and near.ruled_out[combination]:
                    continue
                reduction = _reduction(user, rank, other_rank, first + entering, near, state, False)
                near.ruled_out[combination] = reduction == -np.inf
                if reduction > EPSILON and max(loss, 0.0) + SWAP_COST < best[0] * reduction:
                    cost = (max(loss, 0.0) + SWAP_COST) / reduction
                    best = cost, rank, other_rank, first + entering
    return best


@Kernel
def _priority(user: int, rank: int, near: Neighbourhood) -> float:
    """Return what the item at a rank adds to the penalised objective, per unit of exposure."""
    bucket = near.slots[user, rank]
    entry = near.buckets.starts[bucket]
    for above in range(rank):
        entry += near.slots[user, above] == bucket
    penalty = near.by_bucket[RANKED_PENALTY, bucket - near.buckets.user_offsets[user]]
    return near.objective.order_weight * near.buckets.values[entry] - penalty


@Kernel
def _reduction(
    user: int,
    rank: int,
    other_rank: int,
    entering: int,
    near: Neighbourhood,
    state: Violations,
    commit: bool,
) -> float:
    """Return a swap's reduction, or -1 once it is sure to be negative.

    If the first constraint alone makes that sure, return -inf. With `commit`, also bring the state up to date.
    """
    items, weights, by_variable = near.items, near.objective.rank_weights, state.by_variable
    old_kind, new_kind = near.buckets.kinds[near.slots[user, rank]], near.buckets.kinds[entering]
    visibility = 1.0 if other_rank < 0 else 0.0
    exposure = weights[rank] - (0.0 if other_rank < 0 else weights[other_rank])
    reduction, remaining = 0.0, 0.0
    for block in near.users.blocks[user]:
        remaining += state.by_block[WEIGHT, block] * state.by_block[VIOLATION, block]
    for constraint, block in enumerate(near.users.blocks[user]):
        if reduction + remaining < -EPSILON and not commit:
            return -np.inf if constraint == 1 else -1.0
        remaining -= state.by_block[WEIGHT, block] * state.by_block[VIOLATION, block]
        old = near.first_cell[block] + items.combinations[old_kind, constraint]
        new = near.first_cell[block] + items.combinations[new_kind, constraint]
        amount = exposure if items.by_exposure[constraint] else visibility
        if items.n_categories and constraint == len(items.by_exposure) - 1:
            amount *= near.amounts[user]
        if old == new or not amount:
            continue
        growth, total = 0.0, state.by_block[TOTAL, block]
        for cell, sign in ((old, -amount), (new, amount)):
            for term in range(state.cell_offsets[cell], state.cell_offsets[cell + 1]):
                by_variable[CHANGE, state.term_variables[term]] += sign * state.term_amounts[term]
                growth += sign * state.term_amounts[term]
        fall, per_before, per_after = 0.0, 1 / max(total, EPSILON), 1 / max(total + growth, EPSILON)
        if abs(growth) > EPSILON:
            for variable in range(state.block_offsets[block], state.block_offsets[block + 1]):
                fall += _change(variable, per_before, per_after, by_variable, commit)
        else:
            # The total stays, so only the two items' own labels change their shares.
            for cell in (old, new):
                for term in range(state.cell_offsets[cell], state.cell_offsets[cell + 1]):
                    variable = state.term_variables[term]
                    fall += _change(variable, per_before, per_before, by_variable, commit)
        fall *= state.by_block[ITEMS, block]
        if abs(fall) > EPSILON:
            reduction += state.by_block[WEIGHT, block] * fall
        if commit:
            _update_block(block, state)
    return reduction


@Kernel
def _change(
    variable: int, per_before: float, per_after: float, by_variable: Array, commit: bool
) -> float:
    """Use up a variable's pending change, and return the fall in the size of its disparity."""
    low, high, count = (
        by_variable[LOW, variable],
        by_variable[HIGH, variable],
        by_variable[COUNT, variable],
    )
    changed = count + by_variable[CHANGE, variable]
    by_variable[CHANGE, variable] = 0
    if commit:
        by_variable[COUNT, variable] = changed
    before, after = count * per_before, changed * per_after
    return max(before - high, low - before, 0.0) - max(after - high, low - after, 0.0)


@Kernel
def _update_block(block: int, state: Violations) -> None:
    """Compute a block's total, its violation and its variables' slopes from its counts."""
    by_variable, by_block = state.by_variable, state.by_block
    first, stop = state.block_offsets[block], state.block_offsets[block + 1]
    total = max(by_variable[COUNT, first:stop].sum(), EPSILON)
    violation, mean_sign = 0.0, 0.0
    for variable in range(first, stop):
        share = by_variable[COUNT, variable] / total
        nearest = min(max(share, by_variable[LOW, variable]), by_variable[HIGH, variable])
        excess = (share - nearest) * by_block[ITEMS, block]
        by_variable[SLOPE, variable] = sign = np.sign(excess) if abs(excess) > EPSILON else 0.0
        violation, mean_sign = violation + sign * excess, mean_sign + sign * share
    scale = by_block[WEIGHT, block] * by_block[ITEMS, block] / max(total, 1.0)
    for variable in range(first, stop):
        by_variable[SLOPE, variable] = scale * (by_variable[SLOPE, variable] - mean_sign)
    by_block[TOTAL, block], by_block[VIOLATION, block] = total, violation
