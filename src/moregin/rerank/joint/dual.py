"""This module solves the Lagrangian dual of Joint's problem.

Each bound on a share is replaced with a penalty that its dual variable sets. The problem then
separates, and each user's list can be chosen alone. A positive dual variable discourages items with
its label, and a negative one favours them.

The search starts on a sample of users. It goes on with all users, but only with each one's
*shortlist*: the buckets that are in their list or nearest to it.
"""

from dataclasses import dataclass, replace

import numpy as np

from moregin.core import Array
from moregin.rerank.joint.greedy import Choice, choose
from moregin.rerank.joint.problem import Problem
from moregin.rerank.joint.swaps import Neighbourhood, least_losses
from moregin.rerank.joint.variables import Bounds

SAMPLE_USERS = 800
MAX_ITERATIONS, SAMPLE_ITERATIONS, SHORTLIST_ITERATIONS, MAX_SHORTLISTS = 80, 30, 20, 4
FIRST_STEP, STEP_GROWTH, STEP_DECAY, MIN_STEP = 0.05, 1.4, 0.5, 3e-4
SHORTLIST_STEP = 0.005
SHORTLIST_SIZE = 1.0  # The average user gets this many times k buckets beside the listed ones.
PRIORITY_RATIO, PRIORITY_RANGE = 10, 1000


@dataclass(frozen=True)
class Solution:
    """These are dual variables, the lists that they choose, and the shortlists around those."""

    duals: Array
    choice: Choice
    shortlist: Array | None = None


def solve_dual(problem: Problem, start: Array | None = None) -> Solution:
    """Search for the dual variables, from 0 or from those of a similar problem."""
    duals = np.zeros(len(problem.variables)) if start is None else start
    steps = np.full(len(duals), FIRST_STEP)
    if len(problem.users.lengths) <= 2 * SAMPLE_USERS:
        duals = _descend(problem, duals, steps, MAX_ITERATIONS)[0]
        return Solution(duals, best_lists(problem, duals))
    duals = _descend(problem.sample(SAMPLE_USERS), duals, steps, SAMPLE_ITERATIONS)[0]
    steps = np.maximum(steps, SHORTLIST_STEP)
    choice = best_lists(problem, duals)
    for _ in range(MAX_SHORTLISTS):
        shortlist = _shortlist(problem, duals, choice)
        duals, short_choice, settled = _descend(
            problem.only(shortlist), duals, steps, SHORTLIST_ITERATIONS
        )
        choice = best_lists(problem, duals)
        missed = np.count_nonzero(~np.isin(choice.slots, np.append(shortlist, -1), kind="table"))
        if settled and missed < 1e-3 * len(choice.slots):
            break
    return Solution(duals, choice, np.union1d(shortlist, choice.slots[choice.slots >= 0]))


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
    low, high = problem.bounds
    beyond = np.abs(problem.disparities(counts))
    bounds = Bounds(low - beyond, high + beyond)
    plain = replace(problem, objective=problem.objective._replace(order_weight=0.0))
    # Any dual variables give a bound. Where a constraint cannot be met, 0 may give a lower one.
    options = [duals, np.zeros_like(duals)] if beyond.any() else [duals]
    return min(best_lists(plain, at, bounds, bounding=True).penalised for at in options)


def dual_limits(problem: Problem) -> Array:
    """Return each dual variable's greatest size. An earlier constraint's can outweigh a later's."""
    n, objective = len(problem.variables.constraints), problem.objective
    ratio = min(PRIORITY_RATIO, PRIORITY_RANGE ** (1 / max(n, 1)))
    # This exceeds the gain of any one swap, so only a constraint that cannot be met reaches it.
    least = 2 * (1 + 2 * objective.weight / len(objective.rank_weights))
    least *= 1 if problem.items.n_categories else ratio
    return problem.variables.by_variable(least * ratio ** np.arange(n)[::-1])


def _descend(
    problem: Problem, duals: Array, steps: Array, max_iterations: int
) -> tuple[Array, Choice, bool]:
    """Return the dual variables with the lowest bound, their lists, and whether they settled.

    A variable rises while its share is over its bound, and falls while it is under. Each has its
    own step, which grows while its direction holds and shrinks when it reverses, because common and
    rare labels react on very different scales. `steps` is updated in place.
    """
    limits, previous, best = dual_limits(problem), np.zeros(len(duals)), None
    for it in range(max_iterations):
        choice = best_lists(problem, duals)
        if best is None or choice.penalised <= best[1].penalised:
            best = duals, choice
        counts = problem.variables.counts(choice.tally)
        # A variable that is not 0 holds its share at the bound, and not just within it.
        held = (problem.shares(counts) - problem.bounds.binding(duals)) * problem.has_users
        direction = np.sign(np.where(duals == 0, problem.disparities(counts), held))
        direction[duals * direction >= limits] = 0
        steps *= np.select(
            [direction * previous > 0, direction * previous < 0], [STEP_GROWTH, STEP_DECAY], 1
        )
        if (steps[direction != 0] < MIN_STEP).all():
            return *best, True
        moved = np.clip(duals + direction * steps, -limits, limits)
        # A share within its bounds has no penalty, so a variable stops at 0 on its way past.
        duals = np.where(moved * duals < 0, 0, moved)
        previous = np.where(direction * previous < 0, 0, direction)
    assert best
    return *best, False


def _shortlist(problem: Problem, duals: Array, choice: Choice) -> Array:
    """Return the buckets that are listed, and those that a swap could bring in at least loss."""
    penalties = problem.variables.penalties(duals, problem.bounds)
    free = replace(problem, objective=problem.objective._replace(keep=0.0))
    losses = np.empty(len(problem.buckets.kinds), np.float32)
    least_losses(Neighbourhood.of(free, penalties, choice.slots), losses)
    if problem.objective.keep:
        # The first k candidates can always meet `keep`.
        by_score = replace(free, objective=free.objective._replace(weight=0.0))
        first = best_lists(by_score, np.zeros_like(duals)).slots
        losses[first[first >= 0]] = -np.inf
    size = min(np.isneginf(losses).sum() + int(SHORTLIST_SIZE * choice.slots.size), len(losses))
    return np.flatnonzero(losses <= np.partition(losses, size - 1)[size - 1])
