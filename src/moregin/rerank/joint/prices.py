"""Lagrangian relaxation: with a price on each group and category, users choose apart."""

import numpy as np

from moregin.compiled import Kernel
from moregin.core import Array
from moregin.rerank.joint.problem import Outcome, Problem

MOST_ROUNDS = 80
FIRST_STEP, GROWTH, SHRINKAGE, SETTLED = 0.05, 1.4, 0.5, 3e-4
GROUP_PRIORITY = 10  # where not every target can be met, groups come before categories


def find_prices(problem: Problem) -> Array:
    """Raise the price of what is over its target. Each price has its own step, which grows
    while the gap keeps its sign, since common and rare labels react on very different scales."""
    # Above what any one swap can gain, so that only an unreachable target meets its ceiling.
    ceiling = np.full(len(problem.units), 2 * (1 + 2 * problem.weight / problem.k))
    ceiling[: problem.n_groups] *= GROUP_PRIORITY
    prices, steps = np.zeros(len(ceiling)), np.full(len(ceiling), FIRST_STEP)
    best, lowest, previous = prices, np.inf, np.zeros(len(ceiling))
    for _ in range(MOST_ROUNDS):
        outcome = problem.outcome(best_lists(problem, prices, problem.allowed))
        if (value := _priced_objective(problem, outcome, prices, problem.allowed)) <= lowest:
            best, lowest = prices, value
        slack = np.where(
            prices == 0,
            np.clip(outcome.gaps, -problem.allowed, problem.allowed),
            np.sign(prices) * problem.allowed,
        )
        direction = np.sign(outcome.gaps - slack)
        direction[prices * direction >= ceiling] = 0
        steps *= np.select(
            [direction * previous > 0, direction * previous < 0], [GROWTH, SHRINKAGE], 1
        )
        if (steps[direction != 0] < SETTLED).all():
            break
        moved = np.clip(prices + direction * steps, -ceiling, ceiling)
        # A share inside its allowance costs nothing, so a price stops at 0 on its way through.
        prices = np.where(moved * prices < 0, 0, moved)
        previous = np.where(direction * previous < 0, 0, direction)
    return best


def upper_bound(problem: Problem, prices: Array, allowed: Array) -> float:
    """No lists whose shares lie within `allowed` of the targets have a higher objective."""
    return min(
        _priced_objective(problem, problem.outcome(best_lists(problem, at, allowed)), at, allowed)
        for at in (prices, np.zeros_like(prices))
    )


def _priced_objective(problem: Problem, outcome: Outcome, prices: Array, allowed: Array) -> float:
    units = problem.units.copy()
    units[: problem.n_groups] = outcome.group_counts.sum()
    return outcome.objective - float(units @ (prices * outcome.gaps - np.abs(prices) * allowed))


def item_prices(problem: Problem, prices: Array, allowed: Array) -> tuple[Array, Array]:
    """What an item pays for its set of groups, and for its combination of categories."""
    groups, categories, n = problem.targets.groups, problem.targets.categories, problem.n_groups
    # Every group of an item also adds one to the total that the shares are taken of.
    refund = prices[:n] @ problem.targets.group_shares + np.abs(prices[:n]) @ allowed[:n]
    return groups.members @ (prices[:n] - refund), categories.members @ prices[
        n:
    ] / categories.sizes


def best_lists(problem: Problem, prices: Array, allowed: Array) -> Array:
    """Each user's best list at these prices: exactly so where `problem.exact`."""
    shelves, categories = problem.shelves, problem.targets.categories
    entries = np.full((len(problem.lengths), problem.k), -1)
    most_shelves = np.diff(shelves.of_user).max()
    _choose(
        problem.stock,
        item_prices(problem, prices, allowed),
        categories.table,
        1 / categories.sizes,
        problem.targets.user_shares,
        problem.lengths,
        problem.weight,
        np.zeros((3, most_shelves + 1), np.int64),
        np.zeros((3, max(most_shelves, len(categories.names)))),
        entries,
    )
    return entries


@Kernel
def _choose(
    stock: tuple[Array, ...],
    prices: tuple[Array, Array],
    categories_of: Array,
    amount_of: Array,
    wanted: Array,
    lengths: Array,
    weight: float,
    indices: Array,
    numbers: Array,
    entries: Array,
) -> None:
    """Greedy. The shelves of one combination of categories are an aisle; a pick takes the best
    head of the best aisle. Miscalibration is convex in each category's count, so with one
    category an item no pick is ever regretted."""
    of_user, starts, set_of, combination_of, values, first_values = stock
    set_prices, combination_prices = prices
    heads, aisle_starts, aisle_best = indices[0], indices[1], indices[2]
    worth, gains, lacking = numbers[0], numbers[1], numbers[2]
    overlapping = categories_of.shape[1] > 1
    for user in range(len(lengths)):
        first, n_aisles = of_user[user], 0
        n_shelves = of_user[user + 1] - first
        for shelf in range(n_shelves):
            at = first + shelf
            heads[shelf], worth[shelf] = starts[at], first_values[at] - set_prices[set_of[at]]
            aisle_starts[n_aisles] = shelf
            n_aisles += shelf == 0 or combination_of[at] != combination_of[at - 1]
        aisle_starts[n_aisles] = n_shelves
        for category in range(wanted.shape[1]):
            lacking[category] = wanted[user, category] * lengths[user]
        for aisle in range(n_aisles):
            gains[aisle] = np.inf
        for slot in range(lengths[user]):
            chosen, most = 0, -np.inf
            for aisle in range(n_aisles):
                # Gains only fall as a list grows, so an old gain that cannot win needs no update.
                if gains[aisle] <= most:
                    continue
                if overlapping or gains[aisle] == np.inf:
                    best = aisle_starts[aisle]
                    for shelf in range(best + 1, aisle_starts[aisle + 1]):
                        best = shelf if worth[shelf] > worth[best] else best
                    combination, closer = combination_of[first + best], 0.0
                    for column in range(categories_of.shape[1]):
                        category = categories_of[combination, column]
                        if category < 0:
                            break
                        lack = lacking[category]
                        closer += abs(lack) - abs(lack - amount_of[combination])
                    calibration = weight / lengths[user] * closer
                    gains[aisle] = worth[best] - combination_prices[combination] + calibration
                    aisle_best[aisle] = best
                if gains[aisle] > most:
                    chosen, most = aisle, gains[aisle]
            gains[chosen] = np.inf
            shelf = aisle_best[chosen]
            entries[user, slot] = heads[shelf]
            heads[shelf] += 1
            if heads[shelf] < starts[first + shelf + 1]:
                worth[shelf] = values[heads[shelf]] - set_prices[set_of[first + shelf]]
            else:
                worth[shelf] = -np.inf
            combination = combination_of[first + shelf]
            for column in range(categories_of.shape[1]):
                if categories_of[combination, column] >= 0:
                    lacking[categories_of[combination, column]] -= amount_of[combination]
