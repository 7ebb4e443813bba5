"""This module removes, by local search, the violations that the dual solution leaves.

Where scores are tied, a small change in a dual variable changes many lists at once, so a share can
jump past its target. Swaps of single items move it in smaller steps.
"""

from dataclasses import dataclass

import numpy as np

from moregin.core import Array
from moregin.rerank.joint.dual import Solution
from moregin.rerank.joint.problem import Problem
from moregin.rerank.joint.swaps import EPSILON, Neighbourhood, Violations, swap_pass

# A constraint's violations weigh this many times the next one's, while all stay within the range.
PRIORITY_RATIO, PRIORITY_RANGE = 100, 1e10
REVERSED_RATIO = 0.4
LIMIT_GROWTH, MAX_PASSES, MAX_IMPROVING_PASSES, MAX_RETRIES = 2, 60, 8, 2


@dataclass(frozen=True)
class State:
    """These are lists and their counts."""

    slots: Array
    counts: Array


def repair(problem: Problem, solution: Solution) -> State:
    """Reduce the violations as far as swaps can, those of earlier constraints first.

    A last round of swaps then raises the objective without raising the total violation.
    """
    n = len(problem.variables.constraints)
    later = np.arange(n)[::-1].astype(np.float64)
    weights = min(PRIORITY_RATIO, PRIORITY_RANGE ** (1 / max(n, 1))) ** later
    penalties = problem.variables.penalties(solution.duals, problem.bounds)
    best = State(solution.choice.slots, problem.variables.counts(solution.choice.tally))

    def violation(state: State) -> float:
        items = np.abs(problem.disparities(state.counts)) * problem.totals
        return float(problem.variables.by_variable(weights) @ (items * (items > EPSILON)))

    shortlist = solution.shortlist
    if shortlist is not None:
        best = _search(problem, shortlist, best, penalties, weights)
    if violation(best):
        shortlist, best = None, _search(problem, None, best, penalties, weights)
    for _ in range(MAX_RETRIES):
        if not violation(best):
            break
        # Some violations take two swaps to remove, of which the first breaks an earlier constraint.
        retried = _search(problem, None, best, penalties, REVERSED_RATIO**later)
        retried = _search(problem, None, retried, penalties, weights)
        if violation(retried) > violation(best) - EPSILON:
            break
        best = retried
    return _search(problem, shortlist, best, np.zeros_like(penalties), weights, improving=True)


def _search(
    problem: Problem,
    shortlist: Array | None,
    start: State,
    penalties: Array,
    weights: Array,
    improving: bool = False,
) -> State:
    """Make passes of swaps among the shortlisted buckets, or among all, until none is useful.

    Each pass allows costlier swaps than the last, so the cheapest come first.
    """
    filled, slots = start.slots >= 0, start.slots.copy()
    if shortlist is not None:
        problem = problem.only(shortlist)
        slots[filled] = np.searchsorted(shortlist, slots[filled])
    near, state = (
        Neighbourhood.of(problem, penalties, slots),
        Violations.of(problem, start.counts, weights),
    )
    limit = -1.0 if improving else 0.0
    for _ in range(MAX_IMPROVING_PASSES if improving else MAX_PASSES):
        n_swaps, cheapest_left = swap_pass(near, state, limit)
        if not n_swaps and cheapest_left == np.inf:
            break
        if not improving:
            limit = LIMIT_GROWTH * (limit if cheapest_left == np.inf else max(limit, cheapest_left))
    if shortlist is not None:
        slots[filled] = shortlist[slots[filled]]
    return State(slots, state.counts)
