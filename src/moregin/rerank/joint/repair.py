"""Local search that removes the violations that the dual solution leaves.

Where scores are tied, a small change in a dual variable changes many lists at once, so a share can
jump past its target. Swaps of single items move it in smaller steps.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from moregin.core.types import Array
from moregin.rerank.joint.annealing import anneal
from moregin.rerank.joint.dual import best_lists
from moregin.rerank.joint.greedy import Choice
from moregin.rerank.joint.problem import Problem
from moregin.rerank.joint.swaps import (
    EPSILON,
    Neighbourhood,
    Violations,
    summed_miscalibration,
    swap_pass,
)

# A constraint's violations weigh this many times the next one's, while all stay within the range.
PRIORITY_RATIO, PRIORITY_RANGE, REVERSED_RATIO = 100, 1e10, 0.4
LIMIT_GROWTH, MAX_PASSES, MAX_IMPROVING_PASSES = 2, 60, 8
RETRIED_USERS = 2000  # Among more users, single swaps are plentiful and a retry is slow.
SMALL_LOSS = 0.15  # Among many buckets, swaps that lose less are tried first, and mostly suffice.
RESTART_BUDGET = 40_000  # A search takes time in proportion to users x k x k.
MAX_RESTARTS, RESTART_NOISE = 12, 1.5
SMALL_GAP, AGREEING_RUNS = 0.005, 3


@dataclass(frozen=True)
class State:
    """Lists for a problem, and their counts."""

    problem: Problem
    slots: Array
    counts: Array

    @cached_property
    def violation(self) -> float:
        """The weighted sum of the violations."""
        items = np.abs(self.problem.disparities(self.counts)) * self.problem.totals
        weights = self.problem.variables.by_variable(_weights(self.problem, PRIORITY_RATIO))
        return float(weights @ (items * (items > EPSILON)))

    @property
    def is_within_rounding(self) -> bool:
        """Whether all floors and caps hold, and no exact target is missed by a further half item."""
        (low, high), problem = self.problem.variables.targets, self.problem
        items = np.abs(problem.disparities(self.counts)) * problem.totals
        return bool((items <= np.where((low == high) & (high > 0), 0.5, EPSILON)).all())

    @cached_property
    def objective(self) -> float:
        """The lists' summed score, less their weighted miscalibration."""
        buckets, weight = self.problem.buckets, self.problem.objective.weight
        entries = buckets.entries_in(self.slots)
        near = Neighbourhood.of(self.problem, np.zeros(0), self.slots)
        return float(
            buckets.values[entries[entries >= 0]].sum() - weight * summed_miscalibration(near)
        )

    def is_better_than(self, other: "State") -> bool:
        """Compare by violation, and then by objective."""
        if abs(self.violation - other.violation) > EPSILON:
            return self.violation < other.violation
        return self.objective > other.objective + EPSILON


def repair(problem: Problem, duals: Array, choice: Choice) -> State:
    """Return the best lists that the local search finds.

    Among few users it easily gets stuck, and is quick, so it is restarted from other dual variables.
    Where items have several categories it gets stuck sooner still, and annealing takes over.
    """
    best, n_users = _search(problem, duals, choice), len(choice.slots)
    if problem.branches:
        return _annealed(best, duals, choice.penalised)
    random = np.random.default_rng(0)
    n_restarts = RESTART_BUDGET // (n_users * max(choice.slots.shape[1], 10) ** 2)
    for _ in range(min(n_restarts, MAX_RESTARTS)):
        moved = duals + random.normal(0, RESTART_NOISE / n_users, len(duals)) * (duals != 0)
        found = _search(problem, moved, best_lists(problem, moved))
        best = found if found.is_better_than(best) else best
    return best


def _annealed(start: State, duals: Array, bound: float) -> State:
    """Anneal until the best lists are near the upper bound, or several runs have ended with them."""
    problem, best, n_found = start.problem, start, 0
    weights = _weights(problem, PRIORITY_RATIO)
    runs = anneal(problem, duals, start.slots, start.counts, weights)
    while best.violation or bound - best.objective > SMALL_GAP * abs(bound):
        if n_found == AGREEING_RUNS or (run := next(runs, None)) is None:
            break
        found = _improved(State(problem, *run), weights)
        if found.is_better_than(best):
            best, n_found = found, 0
        n_found += not best.is_better_than(found)
    return best


def _search(problem: Problem, duals: Array, choice: Choice) -> State:
    """Reduce the violations as far as swaps can, those of earlier constraints first.

    A last round of swaps then raises the objective without raising the total violation.
    """
    weights = _weights(problem, PRIORITY_RATIO)
    penalties = problem.variables.penalties(duals, problem.bounds)
    near = Neighbourhood.of(problem, penalties, choice.slots.copy())
    best = State(problem, choice.slots, problem.variables.counts(choice.tally))
    if not problem.exact or problem.objective.keep:
        # The lists may be only approximate, so they are first improved under their penalties.
        best = _improve(best, near, np.zeros_like(weights))
    is_large = len(best.slots) > RETRIED_USERS
    if is_large and problem.branches:
        # Each pass over all buckets is slow here, and the last round would gain next to nothing.
        best = _reduce(best, near, weights, SMALL_LOSS)
        return best if best.is_within_rounding else _reduce(best, near, weights)
    best = _reduce(best, near, weights)
    if best.violation and not is_large:
        # Some violations take two swaps to remove, of which the first breaks an earlier constraint.
        retried = _reduce(best, near, _weights(problem, REVERSED_RATIO))
        retried = _reduce(retried, near, weights)
        best = retried if retried.is_better_than(best) else best
    del near  # It has a number for each bucket.
    return _improved(best, weights)


def _weights(problem: Problem, ratio: float) -> Array:
    """Return the weight of each constraint's violations, which is `ratio` times the next one's."""
    n = len(problem.variables.constraints)
    return min(ratio, PRIORITY_RANGE ** (1 / max(n, 1))) ** np.arange(n, dtype=np.float64)[::-1]


def _reduce(start: State, near: Neighbourhood, weights: Array, most_loss: float = np.inf) -> State:
    """Make the swaps that reduce the weighted violations, in passes that allow ever costlier ones.

    `near` must hold the lists of `start`, and then holds those of the result. Swaps that lose more
    than `most_loss` are looked for only once the passes allow that cost, and not to mend rounding.
    """
    state, limit = Violations.of(start.problem, start.counts, weights), 0.0
    is_approximate = not start.problem.exact or start.problem.objective.order_weight
    growth = 2 * LIMIT_GROWTH if is_approximate else LIMIT_GROWTH
    for _ in range(MAX_PASSES):
        n_swaps, cheapest_left = swap_pass(near, state, limit, max(most_loss, limit))
        if cheapest_left < np.inf:
            limit = growth * max(limit, cheapest_left)
        elif not n_swaps:
            break
        if limit > most_loss and State(start.problem, near.slots, state.counts).is_within_rounding:
            break
    return State(start.problem, near.slots.copy(), state.counts)


def _improve(start: State, near: Neighbourhood, weights: Array) -> State:
    """Make the swaps that raise the penalised objective, but not the weighted violations."""
    state = Violations.of(start.problem, start.counts, weights)
    for _ in range(MAX_IMPROVING_PASSES):
        if not swap_pass(near, state, -1.0, np.inf)[0]:
            break
    return State(start.problem, near.slots.copy(), state.counts)


def _improved(start: State, weights: Array) -> State:
    """Improve the lists by their objective alone."""
    no_penalties = np.zeros(start.problem.variables.first_cell[-1])
    return _improve(
        start, Neighbourhood.of(start.problem, no_penalties, start.slots.copy()), weights
    )
