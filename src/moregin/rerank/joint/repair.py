"""This module removes, by local search, the violations that the dual solution leaves.

Where scores are tied, a small change in a dual variable changes many lists at once, so a share can
jump past its target. Swaps of single items move it in smaller steps.
"""

from dataclasses import dataclass

import numpy as np

from moregin.core import Array
from moregin.rerank.joint.greedy import Choice
from moregin.rerank.joint.problem import Problem
from moregin.rerank.joint.swaps import EPSILON, Neighbourhood, Violations, swap_pass

# A constraint's violations weigh this many times the next one's, while all stay within the range.
PRIORITY_RATIO, PRIORITY_RANGE = 100, 1e10
REVERSED_RATIO = 0.4
RETRIED_USERS = 2000  # Among more users, single swaps are plentiful and a retry is slow.
LIMIT_GROWTH, MAX_PASSES, MAX_IMPROVING_PASSES, MAX_RETRIES = 2, 60, 8, 2


@dataclass(frozen=True)
class State:
    """These are lists and their counts."""

    slots: Array
    counts: Array


def repair(problem: Problem, duals: Array, choice: Choice) -> State:
    """Reduce the violations as far as swaps can, those of earlier constraints first.

    A last round of swaps then raises the objective without raising the total violation.
    """
    n = len(problem.variables.constraints)
    later = np.arange(n)[::-1].astype(np.float64)
    weights = min(PRIORITY_RATIO, PRIORITY_RANGE ** (1 / max(n, 1))) ** later
    penalties = problem.variables.penalties(duals, problem.bounds)
    best = State(choice.slots, problem.variables.counts(choice.tally))

    def violations(state: State) -> Array:
        items = np.abs(problem.disparities(state.counts)) * problem.totals
        return items * (items > EPSILON)

    if not problem.exact or problem.objective.keep:
        # The greedy lists were only approximate, so they are first improved under their penalties.
        best = _improve(problem, best, penalties, np.zeros(n))
    best = _reduce(problem, best, penalties, weights)
    for _ in range(MAX_RETRIES if len(best.slots) <= RETRIED_USERS else 0):
        if not violations(best).any():
            break
        # Some violations take two swaps to remove, of which the first breaks an earlier constraint.
        retried = _reduce(problem, best, penalties, REVERSED_RATIO**later)
        if np.array_equal(retried.slots, best.slots):
            break
        retried = _reduce(problem, retried, penalties, weights)
        gain = problem.variables.by_variable(weights) @ (violations(best) - violations(retried))
        if gain < EPSILON:
            break
        best = retried
    return _improve(problem, best, np.zeros_like(penalties), weights)


def _reduce(problem: Problem, start: State, penalties: Array, weights: Array) -> State:
    """Make the swaps that reduce the weighted violations, in passes that allow ever costlier ones."""
    near = Neighbourhood.of(problem, penalties, start.slots.copy())
    state, limit = Violations.of(problem, start.counts, weights), 0.0
    for _ in range(MAX_PASSES):
        n_swaps, cheapest_left = swap_pass(near, state, limit)
        if cheapest_left < np.inf:
            limit = LIMIT_GROWTH * max(limit, cheapest_left)
        elif not n_swaps:
            break
    return State(near.slots, state.counts)


def _improve(problem: Problem, start: State, penalties: Array, weights: Array) -> State:
    """Make the swaps that raise the penalised objective, but not the weighted violations."""
    near = Neighbourhood.of(problem, penalties, start.slots.copy())
    state = Violations.of(problem, start.counts, weights)
    for _ in range(MAX_IMPROVING_PASSES):
        if not swap_pass(near, state, -1.0)[0]:
            break
    return State(near.slots, state.counts)
