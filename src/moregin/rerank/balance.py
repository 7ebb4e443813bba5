"""Swaps that move visibility and exposure from over- to under-represented groups.

They are the two steps of Gómez, Boratto and Salamó (2022), "Provider fairness across continents in
collaborative recommender systems".

A group's *disparity* is its share minus its target share. An item can have several groups, and the
disparity of such a set of groups is the sum of theirs. A swap replaces an item whose set has a
positive disparity with one whose set has a negative disparity, and is made only if it lowers the
sum of the groups' absolute disparities. Where items have several groups, that rule can stop far
from the targets, and wider rules then go on. An item without a group takes part in no swap.
"""

from collections.abc import Callable

import numpy as np

from moregin.core.compiled import Kernel
from moregin.core.constraints import NOTICEABLE
from moregin.core.targets import Targets
from moregin.core.types import Array, Lists, discounts
from moregin.rerank.candidate_buckets import CandidateBuckets
from moregin.rerank.queue import Swap, swap_cheapest_first

EPSILON = 1e-10  # A smaller difference between shares is a rounding error.

# The state is one array, which is cheap to pass to a kernel. It has a column for each group, and
# these rows: the group's count (or exposure) in all lists, its target share, and its disparity.
COUNT, TARGET, DISPARITY = range(3)

# The rules for a useful swap are the paper's; any that lowers the summed absolute disparity; and
# any that lowers the summed squared disparity.
PAPER, ABSOLUTE, SQUARED = range(3)


def balance_visibility(candidates: Lists, targets: Targets, k: int) -> Array:
    """Swap listed items for unlisted candidates, to bring the groups' shares to their targets.

    The swaps that lose the least score come first. Return a users x k array of positions among the
    candidates, with each row in score order and padded with -1.
    """
    groups = targets.groups
    buckets = CandidateBuckets.of(candidates, groups.of_item, k)
    set_of_bucket, scores = groups.of_item[buckets.items], candidates.scores[buckets.positions]
    listed = buckets.positions < np.repeat(
        candidates.offsets[:-1] + k, np.diff(buckets.starts[buckets.user_offsets])
    )
    # The listed entries of a bucket are always those before its head.
    heads = buckets.starts[:-1] + np.add.reduceat(listed, buckets.starts[:-1], dtype=np.int64)
    state, set_disparities = _initial_state(targets, groups.tally(candidates.head(k).items))
    arguments = (
        buckets.user_offsets,
        buckets.starts,
        heads,
        set_of_bucket,
        scores.astype(np.float64),
    )

    def apply_swap(_: int, leaving: int, entering: int) -> None:
        heads[leaving] -= 1
        listed[heads[leaving]], listed[heads[entering]] = False, True
        heads[entering] += 1
        _transfer(
            state,
            set_disparities,
            groups.members,
            set_of_bucket[leaving],
            set_of_bucket[entering],
            1.0,
        )

    def swap_by(rule: int) -> None:
        swap_cheapest_first(
            candidates.n_users,
            lambda user: _best_visibility_swap(
                user, *arguments, state, set_disparities, groups.members, rule
            ),
            apply_swap,
        )

    _swap_by_widening_rules(swap_by, state, [set_disparities, heads, listed], 0)
    positions = candidates.first_positions(k)
    positions[positions >= 0] = buckets.positions[listed]
    # As unsigned numbers, the -1s of a short list sort last.
    return np.sort(positions.astype(np.uint64), axis=1).astype(np.int64)


def balance_exposure(
    positions: Array, items: Array, scores: Array, targets: Targets, tolerance: float = 0.0
) -> Array:
    """Reorder each list, to bring the groups' shares of exposure to their targets.

    `positions` is a users x k array of positions among the candidates, padded with -1. `items` and
    `scores` have the same shape. A disparity within `tolerance` is accepted. Return a reordered
    copy of `positions`.
    """
    groups, filled = targets.groups, positions >= 0
    positions, scores, weights = (
        positions.copy(),
        scores.astype(np.float64),
        discounts(positions.shape[1]),
    )
    sets, lengths = groups.of_item[items], filled.sum(axis=1)
    exposure = groups.tally(items[filled], np.broadcast_to(weights, filled.shape)[filled])
    state, set_disparities = _initial_state(targets, exposure)
    arguments = lengths, sets, scores, weights, state, set_disparities, groups.members, tolerance

    def apply_swap(user: int, upper: int, lower: int) -> None:
        amount = weights[upper] - weights[lower]
        _transfer(
            state, set_disparities, groups.members, sets[user, upper], sets[user, lower], amount
        )
        for block in (positions, sets, scores):
            block[user, upper], block[user, lower] = block[user, lower], block[user, upper]

    # Ever finer swaps would go on for long, so half an item's exposure is accepted.
    stopping_tolerance = max(tolerance, 0.5 * weights.mean() / (state[COUNT].sum() or 1))

    def swap_by(rule: int) -> None:
        swap_cheapest_first(
            len(positions),
            lambda user: _best_exposure_swap(user, *arguments, rule),
            apply_swap,
            finished=lambda: np.abs(state[DISPARITY]).max() <= stopping_tolerance,
        )

    changing = [set_disparities, positions, sets, scores]
    _swap_by_widening_rules(swap_by, state, changing, stopping_tolerance)
    return positions


def _swap_by_widening_rules(
    swap_by: Callable[[int], None], state: Array, changing: list[Array], tolerance: float
) -> None:
    """Swap by the paper's rule, and then by wider ones while the disparity is noticeable.

    `changing` holds the arrays beside `state` that a swap changes, so that swaps can be undone.
    """

    def disparity() -> float:
        return float(np.maximum(np.abs(state[DISPARITY]) - tolerance, 0).sum())

    swap_by(PAPER)
    if disparity() > NOTICEABLE:
        swap_by(ABSOLUTE)
    if (before := disparity()) > NOTICEABLE:
        # Some gains take two swaps, of which the first only spreads the disparity more evenly.
        saved = [(array, array.copy()) for array in (state, *changing)]
        swap_by(SQUARED)
        swap_by(ABSOLUTE)
        if disparity() > before - NOTICEABLE:
            for array, copy in saved:
                array[:] = copy


def _initial_state(targets: Targets, tally: Array) -> tuple[Array, Array]:
    """Return the state and each set's disparity, given each set's count or exposure."""
    members = targets.groups.members
    disparities = targets.groups.shares(tally) - targets.group_shares
    return np.array([tally @ members, targets.group_shares, disparities]), members @ disparities


@Kernel
def _transfer(
    state: Array, set_disparities: Array, members: Array, old_set: int, new_set: int, amount: float
) -> None:
    """Move `amount` from one set of groups to another, and update all disparities in place."""
    total = 0.0
    for group in range(members.shape[1]):
        state[COUNT, group] += amount * (members[new_set, group] - members[old_set, group])
        total += state[COUNT, group]
    for group in range(members.shape[1]):
        state[DISPARITY, group] = state[COUNT, group] / total - state[TARGET, group]
    for group_set in range(len(set_disparities)):
        set_disparities[group_set] = 0
        for group in range(members.shape[1]):
            set_disparities[group_set] += members[group_set, group] * state[DISPARITY, group]


@Kernel
def _lowers_disparity(
    state: Array,
    members: Array,
    old_set: int,
    new_set: int,
    amount: float,
    tolerance: float,
    rule: int,
) -> bool:
    """Tell whether moving `amount` between two sets lowers the disparity beyond `tolerance`.

    Nothing moves to or from the empty set.
    """
    total, change, old_size, new_size = 0.0, 0.0, 0.0, 0.0
    for group in range(members.shape[1]):
        total += state[COUNT, group] + amount * (members[new_set, group] - members[old_set, group])
        old_size += members[old_set, group]
        new_size += members[new_set, group]
    if not (old_size and new_size):
        return False
    for group in range(members.shape[1]):
        count = state[COUNT, group] + amount * (members[new_set, group] - members[old_set, group])
        after = max(abs(count / total - state[TARGET, group]), tolerance)
        before = max(abs(state[DISPARITY, group]), tolerance)
        change += (after - before) * (after + before if rule == SQUARED else 1.0)
    return change < -EPSILON


@Kernel
def _best_visibility_swap(
    user: int,
    user_offsets: Array,
    starts: Array,
    heads: Array,
    set_of_bucket: Array,
    scores: Array,
    state: Array,
    set_disparities: Array,
    members: Array,
    rule: int,
) -> Swap:
    """Return the user's cheapest useful swap: the score lost, and the old and the new bucket."""
    # Of equal losses, the one between the first sets of groups is taken.
    best, least = (np.inf, -1, -1), (np.inf, -1, -1)
    for leaving in range(user_offsets[user], user_offsets[user + 1]):
        old_set = set_of_bucket[leaving]
        if heads[leaving] == starts[leaving] or (
            rule == PAPER and set_disparities[old_set] <= EPSILON
        ):
            continue
        for entering in range(user_offsets[user], user_offsets[user + 1]):
            new_set = set_of_bucket[entering]
            if heads[entering] == starts[entering + 1]:
                continue
            if rule == PAPER and set_disparities[new_set] >= -EPSILON:
                continue
            loss = scores[heads[leaving] - 1] - scores[heads[entering]]
            if (loss, old_set, new_set) >= least:
                continue
            if _lowers_disparity(state, members, old_set, new_set, 1.0, 0.0, rule):
                best, least = (loss, leaving, entering), (loss, old_set, new_set)
    return best


@Kernel
def _best_exposure_swap(
    user: int,
    lengths: Array,
    sets: Array,
    scores: Array,
    weights: Array,
    state: Array,
    set_disparities: Array,
    members: Array,
    tolerance: float,
    rule: int,
) -> Swap:
    """Return the user's cheapest useful swap: the score difference, and the two ranks."""
    best = np.inf, -1, -1
    for upper in range(lengths[user]):
        old_set = sets[user, upper]
        if rule == PAPER and set_disparities[old_set] <= EPSILON:
            continue
        for lower in range(upper + 1, lengths[user]):
            new_set, loss = sets[user, lower], scores[user, upper] - scores[user, lower]
            if loss >= best[0] or (rule == PAPER and set_disparities[new_set] >= -EPSILON):
                continue
            amount = weights[upper] - weights[lower]
            if _lowers_disparity(state, members, old_set, new_set, amount, tolerance, rule):
                best = loss, upper, lower
    return best
