"""This module solves the Lagrangian dual of Joint's problem.

Each constraint, on a group or a category, is replaced with a penalty that its dual variable sets.
The problem then separates, and each user's list can be chosen alone. A positive dual variable
discourages items with that label, and a negative one favours them.
"""

import numpy as np

from moregin.compiled import Kernel
from moregin.core import Array
from moregin.rerank.joint.problem import Outcome, Problem

MAX_ITERATIONS = 80
FIRST_STEP, STEP_GROWTH, STEP_DECAY, MIN_STEP = 0.05, 1.4, 0.5, 3e-4
GROUP_PRIORITY = 10  # Where not every target can be met, groups come before categories.


def solve_dual(problem: Problem) -> Array:
    """Return the dual variables that gave the lowest upper bound during a subgradient search.

    A variable rises while its share is over the target, and falls while it is under. Each has its
    own step, which grows while its direction holds and shrinks when it reverses, because common and
    rare labels react on very different scales.
    """
    # A limit exceeds the gain of any one swap, so only an infeasible constraint reaches it.
    limits = np.full(len(problem.items_per_share), 2 * (1 + 2 * problem.weight / problem.k))
    limits[: problem.n_groups] *= GROUP_PRIORITY
    duals, steps = np.zeros(len(limits)), np.full(len(limits), FIRST_STEP)
    best, lowest, previous = duals, np.inf, np.zeros(len(limits))
    for _ in range(MAX_ITERATIONS):
        outcome = problem.outcome(best_lists(problem, duals, problem.tolerances))
        if (value := _lagrangian(problem, outcome, duals, problem.tolerances)) <= lowest:
            best, lowest = duals, value
        slack = np.where(
            duals == 0,
            np.clip(outcome.disparities, -problem.tolerances, problem.tolerances),
            np.sign(duals) * problem.tolerances,
        )
        direction = np.sign(outcome.disparities - slack)
        direction[duals * direction >= limits] = 0
        steps *= np.select(
            [direction * previous > 0, direction * previous < 0], [STEP_GROWTH, STEP_DECAY], 1
        )
        if (steps[direction != 0] < MIN_STEP).all():
            break
        moved = np.clip(duals + direction * steps, -limits, limits)
        # A share within its tolerance has no penalty, so a variable stops at 0 on its way past.
        duals = np.where(moved * duals < 0, 0, moved)
        previous = np.where(direction * previous < 0, 0, direction)
    return best


def upper_bound(problem: Problem, duals: Array, tolerances: Array) -> float:
    """Bound from above the objective of any lists whose disparities are within `tolerances`."""
    return min(
        _lagrangian(problem, problem.outcome(best_lists(problem, at, tolerances)), at, tolerances)
        for at in (duals, np.zeros_like(duals))
    )


def _lagrangian(problem: Problem, outcome: Outcome, duals: Array, tolerances: Array) -> float:
    """Return the outcome's objective minus the penalties that the dual variables put on it."""
    items_per_share = problem.items_per_share.copy()
    items_per_share[: problem.n_groups] = outcome.group_counts.sum()
    return outcome.objective - float(
        items_per_share @ (duals * outcome.disparities - np.abs(duals) * tolerances)
    )


def item_penalties(problem: Problem, duals: Array, tolerances: Array) -> tuple[Array, Array]:
    """Return an item's penalty for each set of groups, and for each combination of categories."""
    groups, categories, n = problem.targets.groups, problem.targets.categories, problem.n_groups
    # Every group of an item also adds one to the total that the shares are taken of.
    offset = duals[:n] @ problem.targets.group_shares + np.abs(duals[:n]) @ tolerances[:n]
    set_penalties = groups.members @ (duals[:n] - offset)
    combination_penalties = categories.members @ duals[n:] / categories.sizes
    return set_penalties, combination_penalties


def best_lists(problem: Problem, duals: Array, tolerances: Array) -> Array:
    """Choose each user's list to maximise the objective minus the penalties.

    The lists are optimal if `problem.exact`, and a greedy approximation otherwise.
    """
    buckets, categories = problem.buckets, problem.targets.categories
    entries = np.full((len(problem.lengths), problem.k), -1)
    max_buckets = np.diff(buckets.user_offsets).max()
    _choose(
        problem.bucket_arrays,
        item_penalties(problem, duals, tolerances),
        categories.table,
        1 / categories.sizes,
        problem.targets.user_shares,
        problem.lengths,
        problem.weight,
        np.zeros((3, max_buckets + 1), np.int64),
        np.zeros((3, max(max_buckets, len(categories.names)))),
        entries,
    )
    return entries


@Kernel
def _choose(
    bucket_arrays: tuple[Array, ...],
    penalties: tuple[Array, Array],
    categories_of: Array,
    fraction_of: Array,
    target_shares: Array,
    lengths: Array,
    weight: float,
    int_scratch: Array,
    float_scratch: Array,
    entries: Array,
) -> None:
    """Fill `entries` greedily, taking the largest marginal gain at each step.

    A user's buckets with the same combination of categories are adjacent, and form a *run*. Its
    items all change miscalibration alike, so only its best head, net of the groups' penalty, can
    win. Miscalibration is convex in each category's count, so the greedy list is optimal when each
    item has one category.
    """
    user_offsets, starts, set_of, combination_of, values, first_values = bucket_arrays
    set_penalties, combination_penalties = penalties
    heads, run_starts, best_of_run = int_scratch[0], int_scratch[1], int_scratch[2]
    head_values, gains, deficits = float_scratch[0], float_scratch[1], float_scratch[2]
    overlapping = categories_of.shape[1] > 1
    for user in range(len(lengths)):
        first, n_runs = user_offsets[user], 0
        n_buckets = user_offsets[user + 1] - first
        for bucket in range(n_buckets):
            at = first + bucket
            heads[bucket] = starts[at]
            head_values[bucket] = first_values[at] - set_penalties[set_of[at]]
            run_starts[n_runs] = bucket
            n_runs += bucket == 0 or combination_of[at] != combination_of[at - 1]
        run_starts[n_runs] = n_buckets
        for category in range(target_shares.shape[1]):
            deficits[category] = target_shares[user, category] * lengths[user]
        for run in range(n_runs):
            gains[run] = np.inf  # An infinite gain is one that must be computed anew.
        for slot in range(lengths[user]):
            chosen, best_gain = 0, -np.inf
            for run in range(n_runs):
                # Gains only fall as a list grows, so an old gain that cannot win needs no update.
                if gains[run] <= best_gain:
                    continue
                if overlapping or gains[run] == np.inf:
                    best = run_starts[run]
                    for bucket in range(best + 1, run_starts[run + 1]):
                        best = bucket if head_values[bucket] > head_values[best] else best
                    combination, reduction = combination_of[first + best], 0.0
                    for column in range(categories_of.shape[1]):
                        category = categories_of[combination, column]
                        if category < 0:
                            break
                        deficit = deficits[category]
                        reduction += abs(deficit) - abs(deficit - fraction_of[combination])
                    calibration = weight / lengths[user] * reduction
                    gains[run] = (
                        head_values[best] - combination_penalties[combination] + calibration
                    )
                    best_of_run[run] = best
                if gains[run] > best_gain:
                    chosen, best_gain = run, gains[run]
            gains[chosen] = np.inf
            bucket = best_of_run[chosen]
            entries[user, slot] = heads[bucket]
            heads[bucket] += 1
            if heads[bucket] < starts[first + bucket + 1]:
                head_values[bucket] = values[heads[bucket]] - set_penalties[set_of[first + bucket]]
            else:
                head_values[bucket] = -np.inf
            combination = combination_of[first + bucket]
            for column in range(categories_of.shape[1]):
                if categories_of[combination, column] >= 0:
                    deficits[categories_of[combination, column]] -= fraction_of[combination]
