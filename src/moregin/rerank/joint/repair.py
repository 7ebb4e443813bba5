"""This module removes, by local search, the violations that the dual solution leaves.

Where scores are tied, a small change in a dual variable changes many lists at once, so a share can
jump past its target. Swaps of single items move it in smaller steps.
"""

import numpy as np

from moregin.compiled import Kernel
from moregin.core import Array
from moregin.rerank.joint.dual import item_penalties
from moregin.rerank.joint.problem import Problem
from moregin.rerank.queue import Swap, swap_cheapest_first

# These weigh a group's violation against a category's, which has weight 1.
GROUPS_FIRST, CATEGORIES_FIRST = 100.0, 0.4
MAX_RETRIES = 2
EPSILON = 1e-7  # A smaller change in a violation, counted in items, is a rounding error.
SWAP_COST = 1e-6  # Every swap costs this, so that among free swaps the most useful comes first.
COST_TOLERANCE = 0.02  # A swap may cost this fraction more than the cheapest.

# The state has a column for each constraint, and these rows. CURRENT is a group's count or a
# category's disparity (so a category's TARGET is 0). WEIGHT turns a share into weighted items.
CURRENT, TARGET, TOLERANCE, WEIGHT = range(4)


def repair(problem: Problem, duals: Array, entries: Array) -> Array:
    """Return a copy of the lists in which swaps have reduced the violations as far as they can.

    A last round of swaps then raises the objective without raising the total violation.
    """
    penalties = item_penalties(problem, duals, problem.tolerances)
    best = _local_search(problem, entries, penalties, GROUPS_FIRST)
    for _ in range(MAX_RETRIES):
        if not _total_violation(problem, best):
            break
        # Some violations take two swaps to remove, of which the first violates a group's target.
        retried = _local_search(problem, best, penalties, CATEGORIES_FIRST)
        retried = _local_search(problem, retried, penalties, GROUPS_FIRST)
        if _total_violation(problem, retried) > _total_violation(problem, best) - EPSILON:
            break
        best = retried
    no_penalties = np.zeros_like(penalties[0]), np.zeros_like(penalties[1])
    return _local_search(problem, best, no_penalties, GROUPS_FIRST, improve_objective=True)


def _total_violation(problem: Problem, entries: Array) -> float:
    """Sum the violations of these lists, with a group's weighted by `GROUPS_FIRST`."""
    violations, n = problem.violations(problem.outcome(entries)), problem.n_groups
    return float(GROUPS_FIRST * violations[:n].sum() + violations[n:].sum())


def _local_search(
    problem: Problem,
    entries: Array,
    penalties: tuple[Array, Array],
    group_weight: float,
    improve_objective: bool = False,
) -> Array:
    """Return a copy of the lists after the swaps that reduce the total violation.

    A group's violation counts `group_weight` times a category's. With `improve_objective`, make
    instead the swaps that raise the objective and leave the total violation no greater.
    """
    groups, categories, n = problem.targets.groups, problem.targets.categories, problem.n_groups
    _, starts, set_of, combination_of, *_ = problem.bucket_arrays
    entries, outcome = entries.copy(), problem.outcome(entries)
    user_disparities = outcome.user_disparities
    state = np.array(
        [
            outcome.disparities,
            np.zeros_like(outcome.disparities),
            problem.tolerances,
            problem.items_per_share,
        ]
    )
    state[CURRENT, :n], state[TARGET, :n] = outcome.group_counts, problem.targets.group_shares
    state[WEIGHT, :n] *= group_weight
    # The listed entries of a bucket are always those before its head.
    bucket_of_slot = np.searchsorted(starts, entries, side="right") - 1
    heads = starts[:-1] + np.bincount(bucket_of_slot[entries >= 0], minlength=len(set_of))
    steps = 1 / categories.sizes / problem.k  # Only a full list has anything to swap in.
    fractions = categories.members * steps[:, None]
    # Combinations whose masks have no common bit share no category, and their effects add up.
    masks = np.bitwise_or.reduce((categories.table >= 0) << categories.table % 63, axis=1)
    n_listed = np.count_nonzero(problem.lengths)
    arguments = (
        problem.bucket_arrays,
        penalties,
        heads,
        state,
        user_disparities,
        groups.members,
        (categories.table, steps, masks),
        np.zeros((4, max(len(groups.members), len(steps)))),
        problem.weight,
        1 / n_listed,
        improve_objective,
    )

    def apply_swap(user: int, leaving: int, entering: int) -> None:
        heads[leaving] -= 1
        entries[user, entries[user] == heads[leaving]] = heads[entering]
        heads[entering] += 1
        change = fractions[combination_of[entering]] - fractions[combination_of[leaving]]
        user_disparities[user] += change
        state[CURRENT, n:] += change / n_listed
        state[CURRENT, :n] += groups.members[set_of[entering]] - groups.members[set_of[leaving]]

    def finished() -> bool:
        disparities = state[CURRENT] - state[TARGET]
        disparities[:n] = state[CURRENT, :n] / state[CURRENT, :n].sum() - state[TARGET, :n]
        return not improve_objective and bool((np.abs(disparities) <= state[TOLERANCE]).all())

    swap_cheapest_first(
        len(entries),
        lambda user: _best_swap(user, *arguments),
        apply_swap,
        finished,
        COST_TOLERANCE,
    )
    return entries


@Kernel
def _best_swap(
    user: int,
    bucket_arrays: tuple[Array, ...],
    penalties: tuple[Array, Array],
    heads: Array,
    state: Array,
    user_disparities: Array,
    members: Array,
    categories: tuple[Array, Array, Array],
    scratch: Array,
    weight: float,
    per_user: float,
    improve_objective: bool,
) -> Swap:
    """Return the user's cheapest useful swap: its cost, and the old and the new bucket.

    The cost is the loss of penalised objective, divided by the reduction of the total violation.
    With `improve_objective` it is the loss itself, which must be negative.
    """
    user_offsets, starts, set_of, combination_of, values, _ = bucket_arrays
    set_penalties, combination_penalties = penalties
    masks, own, none = categories[2], user_disparities[user], np.int32(-1)
    # group_reductions[s] caches the effect of replacing the set cached_for[s] with the set s.
    group_reductions, cached_for = scratch[0], scratch[1]
    # A name ending in _in is the effect of adding an item, and one in _out that of removing one.
    miscalibration_in, reduction_in = scratch[2], scratch[3]
    for bucket in range(user_offsets[user], user_offsets[user + 1]):
        new, cached_for[set_of[bucket]] = combination_of[bucket], -1
        if bucket == user_offsets[user] or new != combination_of[bucket - 1]:
            miscalibration_in[new], reduction_in[new] = _category_effect(
                none, new, categories, own, state, per_user
            )
    best = np.inf, -1, -1
    for leaving in range(user_offsets[user], user_offsets[user + 1]):
        if heads[leaving] == starts[leaving]:
            continue
        old_set, old = set_of[leaving], combination_of[leaving]
        old_value = values[heads[leaving] - 1] - set_penalties[old_set] - combination_penalties[old]
        miscalibration_out, reduction_out = _category_effect(
            old, none, categories, own, state, per_user
        )
        for entering in range(user_offsets[user], user_offsets[user + 1]):
            if entering == leaving or heads[entering] == starts[entering + 1]:
                continue
            new_set, new = set_of[entering], combination_of[entering]
            miscalibration = miscalibration_out + miscalibration_in[new]
            reduction = reduction_out + reduction_in[new]
            if masks[old] & masks[new]:
                miscalibration, reduction = _category_effect(
                    old, new, categories, own, state, per_user
                )
            new_value = (
                values[heads[entering]] - set_penalties[new_set] - combination_penalties[new]
            )
            loss = old_value - new_value + weight * miscalibration
            if improve_objective and loss >= min(best[0], -SWAP_COST):
                continue
            if cached_for[new_set] != old_set:
                cached_for[new_set] = old_set
                group_reductions[new_set] = _group_reduction(old_set, new_set, members, state)
            reduction += group_reductions[new_set]
            if improve_objective:
                if reduction > -EPSILON:
                    best = loss, leaving, entering
            elif reduction > EPSILON and max(loss, 0.0) + SWAP_COST < best[0] * reduction:
                best = (max(loss, 0.0) + SWAP_COST) / reduction, leaving, entering
    return best


@Kernel
def _category_effect(
    old: np.int32,
    new: np.int32,
    categories: tuple[Array, Array, Array],
    user_disparities: Array,
    state: Array,
    per_user: float,
) -> tuple[float, float]:
    """Compute the effect of replacing one combination of categories with another in a list.

    Either may be -1, for no item. Return the rise in the user's miscalibration, and the reduction
    of the categories' weighted violations.
    """
    categories_of, steps, _ = categories
    miscalibration, reduction, first = 0.0, 0.0, state.shape[1] - len(user_disparities)
    for own, other, sign in ((old, new, -1.0), (new, old, 1.0)):
        for column in range(categories_of.shape[1] if own >= 0 else 0):
            category = categories_of[own, column]
            if category < 0:
                break
            change, shared = sign * steps[own], False
            for other_column in range(categories_of.shape[1] if other >= 0 else 0):
                shared |= categories_of[other, other_column] == category
            if shared and sign > 0:
                continue  # It was counted with the old item.
            change += steps[other] if shared else 0.0
            user_disparity = user_disparities[category]
            miscalibration += abs(user_disparity + change) - abs(user_disparity)
            disparity = state[CURRENT, first + category]
            tolerance = state[TOLERANCE, first + category]
            after = disparity + change * per_user
            decrease = max(abs(disparity), tolerance) - max(abs(after), tolerance)
            reduction += state[WEIGHT, first + category] * decrease
    return miscalibration, reduction


@Kernel
def _group_reduction(old_set: int, new_set: int, members: Array, state: Array) -> float:
    """Return how much replacing one set of groups with another reduces the weighted violations."""
    before, after, decrease = 0.0, 0.0, 0.0
    for group in range(members.shape[1]):
        before += state[CURRENT, group]
        after += state[CURRENT, group] + members[new_set, group] - members[old_set, group]
    per_before, per_after = 1 / before, 1 / after
    for group in range(members.shape[1]):
        count, tolerance = state[CURRENT, group], state[TOLERANCE, group]
        decrease += max(abs(count * per_before - state[TARGET, group]), tolerance)
        count += members[new_set, group] - members[old_set, group]
        decrease -= max(abs(count * per_after - state[TARGET, group]), tolerance)
    return state[WEIGHT, 0] * decrease
