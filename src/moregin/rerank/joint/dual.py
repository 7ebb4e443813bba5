"""This module solves the Lagrangian dual of Joint's problem.

Each bound on a share is replaced with a penalty that its dual variable sets. The problem then
separates, and each user's list can be chosen alone. A positive dual variable discourages items with
its label, and a negative one favours them.

Where users are many, the search starts on a sample of them.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from moregin.core import Array
from moregin.rerank.joint.greedy import Choice, choose
from moregin.rerank.joint.problem import Items, Objective, Problem
from moregin.rerank.joint.variables import Bounds, Variables

SAMPLE_USERS, MAX_ITERATIONS, APPROXIMATE_ITERATIONS = 600, 80, 4
FIRST_STEP, STEP_GROWTH, STEP_DECAY, MIN_STEP = 0.05, 1.4, 0.5, 3e-4
SAMPLE_STEP = 0.005  # A sample gives the dual variables about this precisely.
SWEEP_MIN_STEP = 2e-3  # A point of a trade-off curve needs less precision.
PRIORITY_RATIO, PRIORITY_RANGE = 10, 1000


class Solution(NamedTuple):
    """These are dual variables, their lists, and the dual variables of the sample of users."""

    duals: Array
    choice: Choice
    of_sample: Array


def solve_dual(problem: Problem, start: Solution | None = None) -> Solution:
    """Search for the dual variables, from 0 or from the solution for the same users at another weight."""
    rough = np.zeros(len(problem.variables)) if start is None else start.of_sample
    if len(problem.users.lengths) <= 2 * SAMPLE_USERS:
        # This is quick, so it starts from 0 and gives what a single run does.
        duals, choice = _descend(problem, 0 * rough, FIRST_STEP, MIN_STEP, MAX_ITERATIONS)
        return Solution(duals, choice, duals)
    sample = problem.sample(SAMPLE_USERS)
    rough, _ = _descend(sample, rough, FIRST_STEP, SAMPLE_STEP / 4, 2 * MAX_ITERATIONS)
    # Approximate lists change much in the repair, so precise dual variables would be wasted.
    iterations = MAX_ITERATIONS if problem.exact else APPROXIMATE_ITERATIONS
    if start is None:
        return Solution(*_descend(problem, rough, SAMPLE_STEP, MIN_STEP, iterations), rough)
    # The sample errs much as it did at the last weight.
    duals = rough + start.duals - start.of_sample
    return Solution(*_descend(problem, duals, SAMPLE_STEP, SWEEP_MIN_STEP, iterations), rough)


def best_lists(
    problem: Problem, duals: Array, bounds: Bounds | None = None, bounding: bool = False
) -> Choice:
    """Choose each user's list under the penalties that these dual variables set."""
    variables = problem.variables
    penalties = variables.penalties(duals, bounds or problem.bounds)
    arrays = problem.items, problem.users, problem.buckets, problem.objective
    return choose(*arrays, variables.first_cell, penalties, bounding)


def upper_bound(problem: Problem, duals: Array, counts: Array) -> float:
    """Bound the objective of any lists that are within the bounds, or as near as these counts."""
    (low, high), variables = problem.bounds, problem.variables
    duals = duals * variables.by_variable([not one.auxiliary for one in variables.constraints])
    beyond = np.abs(problem.disparities(counts))
    bounds = Bounds(low - beyond, high + beyond)
    plain = replace(problem, objective=problem.objective._replace(order_weight=0.0))
    # Any dual variables give a bound. Where a constraint cannot be met, 0 may give a lower one.
    options = [duals, np.zeros_like(duals)] if beyond.any() else [duals]
    return min(best_lists(plain, at, bounds, bounding=True).penalised for at in options)


def dual_limits(variables: Variables, items: Items, objective: Objective) -> Array:
    """Return each dual variable's greatest size. An earlier constraint's can outweigh a later's."""
    n = len(variables.constraints)
    ratio = min(PRIORITY_RATIO, PRIORITY_RANGE ** (1 / max(n, 1)))
    # This exceeds the gain of any one swap, so only a constraint that cannot be met reaches it.
    least = 2 * (1 + 2 * objective.weight / len(objective.rank_weights))
    least *= 1 if items.n_categories else ratio
    return variables.by_variable(least * ratio ** np.arange(n)[::-1])


def _descend(
    problem: Problem, duals: Array, first_step: float, least_step: float, iterations: int
) -> tuple[Array, Choice]:
    """Search by subgradients, and return the dual variables with the lowest bound and their lists.

    A variable rises while its share is over its bound, and falls while it is under. Each has its
    own step, which grows while its direction holds and shrinks when it reverses, because common and
    rare labels react on very different scales.
    """
    limits = dual_limits(problem.variables, problem.items, problem.objective)
    steps, choice = np.full(len(duals), first_step), best_lists(problem, duals)
    best, previous = (duals, choice), np.zeros(len(duals))
    for _ in range(iterations):
        counts = problem.variables.counts(choice.tally)
        # A variable that is not 0 holds its share at the bound, and not just within it.
        held = (problem.shares(counts) - problem.bounds.binding(duals)) * problem.has_users
        direction = np.sign(np.where(duals == 0, problem.disparities(counts), held))
        direction[duals * direction >= limits] = 0
        steps *= np.select(
            [direction * previous > 0, direction * previous < 0], [STEP_GROWTH, STEP_DECAY], 1
        )
        if (steps[direction != 0] < least_step).all():
            break
        moved = np.clip(duals + direction * steps, -limits, limits)
        # A share within its bounds has no penalty, so a variable stops at 0 on its way past.
        duals = np.where(moved * duals < 0, 0, moved)
        previous = np.where(direction * previous < 0, 0, direction)
        choice = best_lists(problem, duals)
        # Approximate lists give no bound to compare, so the last iteration stands.
        if choice.penalised <= best[1].penalised or not problem.exact:
            best = duals, choice
    return best
