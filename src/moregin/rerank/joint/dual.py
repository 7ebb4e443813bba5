"""The Lagrangian dual of Joint's problem.

Each bound on a share is replaced with a penalty that its dual variable sets. The problem then
separates, and each user's list can be chosen alone. A positive dual variable discourages items with
its label, and a negative one favours them.

Where users are many, the search starts on a sample of them. Its steps use the greedy pick. Where
items have several categories, branch and bound makes the last lists.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from moregin.core.compiled import Kernel
from moregin.core.types import Array
from moregin.rerank.joint.branching import branch_and_bound
from moregin.rerank.joint.greedy import ROUNDING, Choice, choose
from moregin.rerank.joint.problem import Items, Objective, Priced, Problem
from moregin.rerank.joint.variables import Bounds, Variables

SAMPLE_USERS, SAMPLE_PART = 600, 32  # The sample has this many users, or one in so many if more.
MAX_ITERATIONS, EXPOSURE_ITERATIONS, APPROXIMATE_ITERATIONS = 80, 30, 8
FIRST_STEP, STEP_GROWTH, STEP_DECAY, MIN_STEP = 0.05, 1.4, 0.5, 3e-4
SAMPLE_STEP = 0.005  # A sample gives the dual variables about this precisely.
SWEEP_MIN_STEP = 2e-3  # A point of a trade-off curve needs less precision.
PRIORITY_RATIO, PRIORITY_RANGE = 10, 1000
SWEEP_EFFORT = 0.25  # Among very many users, such a point gets this part of the search too.
NEGLIGIBLE_GAP = 1e-4
CORRECTIONS, CORRECTING_ITERATIONS = 2, 12
BIAS_PRIOR = 10  # These items are added to each count, so that a rare label's bias stays near 1.


class Solution(NamedTuple):
    """Dual variables, their lists, and the dual variables of the sample of users."""

    duals: Array
    choice: Choice
    of_sample: Array


def solve_dual(problem: Problem, start: Solution | None = None) -> Solution:
    """Search for the dual variables, from 0 or from the solution for the same users at another weight."""
    if len(problem.users.lengths) <= 2 * SAMPLE_USERS:
        # This solve is quick, so it starts from 0 and gives what a single run does.
        zeros = np.zeros(len(problem.variables))
        duals, choice = _descend(problem, zeros, FIRST_STEP, MIN_STEP, MAX_ITERATIONS)
        duals, _ = _correct(problem, duals, choice)
        rough = duals
    else:
        n_sampled = max(SAMPLE_USERS, len(problem.users.lengths) // SAMPLE_PART)
        if start and n_sampled > SAMPLE_USERS:
            problem = replace(problem, effort=SWEEP_EFFORT)
        sample = problem.sample(n_sampled)
        rough = np.zeros(len(problem.variables)) if start is None else start.of_sample
        rough, choice = _descend(sample, rough, FIRST_STEP, SAMPLE_STEP / 4, 2 * MAX_ITERATIONS)
        rough, bias = _correct(sample, rough, choice)
        # The sample errs much as it did at the last weight.
        duals = rough if start is None else rough + start.duals - start.of_sample
        least_step = MIN_STEP if start is None else SWEEP_MIN_STEP
        # Approximate lists change much afterwards, so precise dual variables would be wasted.
        iterations = EXPOSURE_ITERATIONS if problem.objective.order_weight else MAX_ITERATIONS
        if not problem.exact:
            iterations = APPROXIMATE_ITERATIONS * SAMPLE_USERS // n_sampled
        duals, choice = _descend(problem, duals, SAMPLE_STEP, least_step, iterations, bias)
    if problem.branches:
        choice = best_lists(problem, duals, bounding=True)
    return Solution(duals, choice, rough)


def best_lists(
    problem: Problem, duals: Array, bounds: Bounds | None = None, bounding: bool = False
) -> Choice:
    """Choose each user's list under the penalties that these dual variables set.

    With `bounding`, the result's `penalised` is an upper bound on that of any lists.
    """
    variables = problem.variables
    penalties = variables.penalties(duals, bounds or problem.bounds)
    arrays = problem.items, problem.users, problem.buckets, problem.objective
    priced = Priced(*arrays, variables.first_cell, penalties)
    choice = choose(priced, bounding and problem.exact)
    return branch_and_bound(problem, priced, choice) if bounding and not problem.exact else choice


def upper_bound(problem: Problem, solution: Solution, slots: Array) -> float:
    """Bound the objective of any lists that are within the bounds, or as near as these lists."""
    (low, high), variables = problem.bounds, problem.variables
    binding = variables.by_variable(
        [not constraint.auxiliary for constraint in variables.constraints]
    )
    duals = solution.duals * binding
    beyond = np.abs(problem.disparities(variables.counts(problem.tally(slots))))
    beyond *= beyond > ROUNDING
    bounds = Bounds(low - beyond, high + beyond)
    if problem.branches:
        # A search is slow, so the last one's bound serves if its penalties were nearly these.
        fall = variables.penalties(solution.duals, problem.bounds) - variables.penalties(
            duals, bounds
        )
        by_block = np.maximum(np.maximum.reduceat(fall, variables.first_cell[:-1]), 0)
        gained = slots.shape[1] * float(by_block[problem.users.blocks].sum())
        if gained <= NEGLIGIBLE_GAP * abs(solution.choice.penalised):
            return solution.choice.penalised + gained
    plain = replace(problem, objective=problem.objective._replace(order_weight=0.0))
    # Any dual variables give a bound. Where a constraint cannot be met, 0 may give a lower one.
    options = [duals, np.zeros_like(duals)] if beyond.any() else [duals]
    return min(best_lists(plain, at, bounds, bounding=True).penalised for at in options)


def dual_limits(variables: Variables, items: Items, objective: Objective) -> Array:
    """Return each dual variable's greatest size. An earlier constraint's can outweigh a later's."""
    n = len(variables.constraints)
    ratio = min(PRIORITY_RATIO, PRIORITY_RANGE ** (1 / max(n, 1)))
    least = objective.beyond_any_swap * (1 if items.n_categories else ratio)
    return variables.by_variable(least * ratio ** np.arange(n)[::-1])


def _correct(problem: Problem, duals: Array, greedy: Choice) -> tuple[Array, Array | float]:
    """Fit the dual variables to the lists of branch and bound, which is too slow for every step.

    Return them, and the *bias*: the factors by which its counts differ from the greedy lists'.
    """
    bias: Array | float = 1.0
    for _ in range(CORRECTIONS if problem.branches else 0):
        best = best_lists(problem, duals, bounding=True)
        counts = [problem.variables.counts(choice.tally) + BIAS_PRIOR for choice in (best, greedy)]
        bias = counts[0] / counts[1]
        duals, greedy = _descend(
            problem, duals, 2 * SAMPLE_STEP, MIN_STEP, CORRECTING_ITERATIONS, bias
        )
    return duals, bias


def _descend(
    problem: Problem,
    duals: Array,
    first_step: float,
    least_step: float,
    iterations: int,
    bias: Array | float = 1.0,
) -> tuple[Array, Choice]:
    """Search by subgradients, and return the dual variables with the lowest bound and their lists.

    A variable rises while its share is over its bound, and falls while it is under. Each has its
    own step, which grows while its direction holds and shrinks when it reverses, because common and
    rare labels react on very different scales.
    """
    limits = dual_limits(problem.variables, problem.items, problem.objective)
    steps, choice = np.full(len(duals), first_step), best_lists(problem, duals)
    best, previous = (duals, choice), np.zeros(len(duals), np.int8)
    for _ in range(iterations):
        shares, duals = problem.shares(problem.variables.counts(choice.tally) * bias), duals.copy()
        if (
            _step(shares, problem.bounds, problem.has_users, limits, steps, previous, duals)
            < least_step
        ):
            break
        choice = best_lists(problem, duals)
        # Approximate lists give no bound to compare, so the last iteration stands.
        if choice.penalised <= best[1].penalised or not problem.exact:
            best = duals, choice
    return best


@Kernel
def _step(
    shares: Array,
    bounds: Bounds,
    has_users: Array,
    limits: Array,
    steps: Array,
    previous: Array,
    duals: Array,
) -> float:
    """Move each dual variable, and note its step and its direction. Return the largest step."""
    largest = 0.0
    for at in range(len(duals)):
        dual, share = duals[at], shares[at]
        # A variable that is not 0 holds its share at the bound, and not just within it.
        low = bounds.high[at] if dual > 0 else bounds.low[at]
        high = bounds.low[at] if dual < 0 else bounds.high[at]
        direction = int(share > high) - int(share < low)
        direction *= has_users[at] & (dual * direction < limits[at])
        turn = direction * previous[at]
        steps[at] *= STEP_GROWTH if turn > 0 else STEP_DECAY if turn < 0 else 1.0
        previous[at], largest = direction * (turn >= 0), max(largest, steps[at] * abs(direction))
        moved = min(max(dual + direction * steps[at], -limits[at]), limits[at])
        # A share within its bounds has no penalty, so a variable stops at 0 on its way past.
        duals[at] = 0.0 if moved * dual < 0 else moved
    return largest
