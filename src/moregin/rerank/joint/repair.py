"""Swaps that close the gaps which prices leave: on tied scores, prices move many users at once."""

import numpy as np

from moregin.compiled import Kernel
from moregin.core import Array
from moregin.rerank.joint.prices import item_prices
from moregin.rerank.joint.problem import Problem
from moregin.rerank.queue import Offer, swap_cheapest_first

GROUPS_FIRST, CATEGORIES_FIRST = 100.0, 0.4  # what a group's miss weighs beside a category's
DETOURS = 2
NOISE = 1e-7  # of an item
SWAP_COST = 1e-6  # so that among free swaps the most useful comes first
SLACK = 0.02  # how much dearer than the cheapest a swap may be

# Rows of the ledger, over the targets. A group's LEVEL is its count; a category's is its gap.
LEVEL, TARGET, ALLOWED, WORTH = range(4)


def repair(problem: Problem, prices: Array, entries: Array) -> Array:
    costs = item_prices(problem, prices, problem.allowed)
    best = _swap(problem, entries, costs, GROUPS_FIRST)
    for _ in range(DETOURS):
        if not _missed(problem, best):
            break
        # Some gaps need two swaps, of which the first unsettles the groups.
        detour = _swap(problem, _swap(problem, best, costs, CATEGORIES_FIRST), costs, GROUPS_FIRST)
        if _missed(problem, detour) > _missed(problem, best) - NOISE:
            break
        best = detour
    free = np.zeros_like(costs[0]), np.zeros_like(costs[1])
    return _swap(problem, best, free, GROUPS_FIRST, for_gain=True)


def _missed(problem: Problem, entries: Array) -> float:
    excess, n = problem.excess(problem.outcome(entries)), problem.n_groups
    return float(GROUPS_FIRST * excess[:n].sum() + excess[n:].sum())


def _swap(
    problem: Problem,
    entries: Array,
    costs: tuple[Array, Array],
    group_weight: float,
    for_gain: bool = False,
) -> Array:
    """Make the swaps that lessen the misses, or with `for_gain` those that raise the objective
    and leave the misses no greater."""
    groups, categories, n = problem.targets.groups, problem.targets.categories, problem.n_groups
    _, starts, set_of, combination_of, *_ = problem.stock
    entries, outcome = entries.copy(), problem.outcome(entries)
    user_gaps = outcome.user_gaps
    ledger = np.array([outcome.gaps, np.zeros_like(outcome.gaps), problem.allowed, problem.units])
    ledger[LEVEL, :n], ledger[TARGET, :n] = outcome.group_counts, problem.targets.group_shares
    ledger[WORTH, :n] *= group_weight
    # What is listed is always the front of a shelf: the entries before its head.
    shelf_of_slot = np.searchsorted(starts, entries, side="right") - 1
    heads = starts[:-1] + np.bincount(shelf_of_slot[entries >= 0], minlength=len(set_of))
    steps = 1 / categories.sizes / problem.k  # only a full list has anything to swap in
    fractions = categories.members * steps[:, None]
    # Combinations whose masks have no common bit share no category, and their effects add up.
    masks = np.bitwise_or.reduce((categories.table >= 0) << categories.table % 63, axis=1)
    n_listed = np.count_nonzero(problem.lengths)
    arguments = (
        problem.stock,
        costs,
        heads,
        ledger,
        user_gaps,
        groups.members,
        (categories.table, steps, masks),
        np.zeros((4, max(len(groups.members), len(steps)))),
        problem.weight,
        1 / n_listed,
        for_gain,
    )

    def swap(user: int, leaving: int, entering: int) -> None:
        heads[leaving] -= 1
        entries[user, entries[user] == heads[leaving]] = heads[entering]
        heads[entering] += 1
        change = fractions[combination_of[entering]] - fractions[combination_of[leaving]]
        user_gaps[user] += change
        ledger[LEVEL, n:] += change / n_listed
        ledger[LEVEL, :n] += groups.members[set_of[entering]] - groups.members[set_of[leaving]]

    def finished() -> bool:
        gaps = ledger[LEVEL] - ledger[TARGET]
        gaps[:n] = ledger[LEVEL, :n] / ledger[LEVEL, :n].sum() - ledger[TARGET, :n]
        return not for_gain and bool((np.abs(gaps) <= ledger[ALLOWED]).all())

    swap_cheapest_first(len(entries), lambda user: _offer(user, *arguments), swap, finished, SLACK)
    return entries


@Kernel
def _offer(
    user: int,
    stock: tuple[Array, ...],
    prices: tuple[Array, Array],
    heads: Array,
    ledger: Array,
    user_gaps: Array,
    members: Array,
    categories: tuple[Array, Array, Array],
    scratch: Array,
    weight: float,
    per_user: float,
    for_gain: bool,
) -> Offer:
    """The user's swap with the least priced loss for each item by which it lessens the misses."""
    of_user, starts, set_of, combination_of, values, _ = stock
    set_prices, combination_prices = prices
    masks, own, none = categories[2], user_gaps[user], np.int32(-1)
    group_relief, known_for, further_by, relief_by = scratch[0], scratch[1], scratch[2], scratch[3]
    for shelf in range(of_user[user], of_user[user + 1]):
        new, known_for[set_of[shelf]] = combination_of[shelf], -1
        if shelf == of_user[user] or new != combination_of[shelf - 1]:
            further_by[new], relief_by[new] = _effect(none, new, categories, own, ledger, per_user)
    best = np.inf, -1, -1
    for leaving in range(of_user[user], of_user[user + 1]):
        if heads[leaving] == starts[leaving]:
            continue
        giver, old = set_of[leaving], combination_of[leaving]
        kept = values[heads[leaving] - 1] - set_prices[giver] - combination_prices[old]
        further_without, relief_without = _effect(old, none, categories, own, ledger, per_user)
        for entering in range(of_user[user], of_user[user + 1]):
            if entering == leaving or heads[entering] == starts[entering + 1]:
                continue
            taker, new = set_of[entering], combination_of[entering]
            further, relief = further_without + further_by[new], relief_without + relief_by[new]
            if masks[old] & masks[new]:
                further, relief = _effect(old, new, categories, own, ledger, per_user)
            gained = values[heads[entering]] - set_prices[taker] - combination_prices[new]
            loss = kept - gained + weight * further
            if for_gain and loss >= min(best[0], -SWAP_COST):
                continue
            if known_for[taker] != giver:
                known_for[taker] = giver
                group_relief[taker] = _group_relief(giver, taker, members, ledger)
            relief += group_relief[taker]
            if for_gain:
                if relief > -NOISE:
                    best = loss, leaving, entering
            elif relief > NOISE and max(loss, 0.0) + SWAP_COST < best[0] * relief:
                best = (max(loss, 0.0) + SWAP_COST) / relief, leaving, entering
    return best


@Kernel
def _effect(
    old: np.int32,
    new: np.int32,
    categories: tuple[Array, Array, Array],
    user_gaps: Array,
    ledger: Array,
    per_user: float,
) -> tuple[float, float]:
    """Of trading one combination of categories for another, where -1 is none: how much further
    the user's list lies from their shares, and how much the categories' misses lessen."""
    held, steps, _ = categories
    further, relief, first = 0.0, 0.0, ledger.shape[1] - len(user_gaps)
    for own, other, sign in ((old, new, -1.0), (new, old, 1.0)):
        for column in range(held.shape[1] if own >= 0 else 0):
            category = held[own, column]
            if category < 0:
                break
            change, shared = sign * steps[own], False
            for theirs in range(held.shape[1] if other >= 0 else 0):
                shared |= held[other, theirs] == category
            if shared and sign > 0:
                continue  # counted with the old item
            change += steps[other] if shared else 0.0
            further += abs(user_gaps[category] + change) - abs(user_gaps[category])
            gap, allowed = ledger[LEVEL, first + category], ledger[ALLOWED, first + category]
            lessened = max(abs(gap), allowed) - max(abs(gap + change * per_user), allowed)
            relief += ledger[WORTH, first + category] * lessened
    return further, relief


@Kernel
def _group_relief(giver: int, taker: int, members: Array, ledger: Array) -> float:
    before, after, lessened = 0.0, 0.0, 0.0
    for group in range(members.shape[1]):
        before += ledger[LEVEL, group]
        after += ledger[LEVEL, group] + members[taker, group] - members[giver, group]
    per_before, per_after = 1 / before, 1 / after
    for group in range(members.shape[1]):
        count, allowed = ledger[LEVEL, group], ledger[ALLOWED, group]
        lessened += max(abs(count * per_before - ledger[TARGET, group]), allowed)
        count += members[taker, group] - members[giver, group]
        lessened -= max(abs(count * per_after - ledger[TARGET, group]), allowed)
    return ledger[WORTH, 0] * lessened
