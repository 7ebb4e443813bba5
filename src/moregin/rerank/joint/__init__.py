"""Joint chooses all lists at once, as the solution of one constrained optimisation.

The method is this project's own, and docs/method.md states it. It maximises the lists' scores minus
their weighted miscalibration, while the shares of labels meet the entries of `fairness` and those
of the categories meet the users'. Lagrangian relaxation (`dual`) brings the shares near their
bounds and bounds the optimum, and local search (`repair`) reduces the remaining violations.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from moregin.components import Between, Context, Reranker, Reranking
from moregin.core.constraints import Constraint
from moregin.core.fairness import Entry
from moregin.core.progress import with_progress
from moregin.core.types import Array, Lists
from moregin.core.user_shares import UserShares
from moregin.rerank.balance import balance_exposure
from moregin.rerank.joint.dual import Solution, solve_dual, upper_bound
from moregin.rerank.joint.ledger import Ledger
from moregin.rerank.joint.online import Online
from moregin.rerank.joint.problem import Problem
from moregin.rerank.joint.quotas import filled_quotas, open_quotas
from moregin.rerank.joint.repair import State, repair
from moregin.rerank.joint.settling import settled
from moregin.rerank.scores import Scaling, for_other_users, without_masked

log = logging.getLogger(__name__)

Solved = tuple[Solution, State]


@dataclass(frozen=True)
class Settings:
    """The settings of Joint.

    Attributes:
        weight: The factor of each user's miscalibration, which is then subtracted from the list's
            summed score.
        tolerance: Each share may lie this far from its target.
        category_tolerance: Takes the place of `tolerance` for the categories' mean shares.
        exposure: If true, the finished lists are reordered as PF does, to balance the groups'
            exposure. An entry of `fairness` that measures exposure takes its place.
        calibrate: If false, there is no miscalibration term and the categories have no targets.
        keep: Each list has at least this share of the summed score of its user's first k.
        scores: Each user's scores are scaled to 0..1 by their `range` or by `rank`, or all users'
            by one `shared` range.
    """

    weight: Annotated[float, Between(0, 1000)] = 4.0
    tolerance: Annotated[float, Between(0, 1)] = 0.0
    exposure: bool = False
    calibrate: bool = True
    keep: Annotated[float, Between(0, 1)] = 0.0
    scores: Scaling = "range"
    category_tolerance: Annotated[float, Between(0, 1)] | None = None


def rerank(candidates: Lists, context: Context, settings: Settings) -> Reranking:
    """Choose up to k candidates for each user.

    The result's facts are the `objective`, its upper `bound` and the relative duality `gap` between
    them.
    """
    return next(sweep(candidates, context, settings, [settings.weight]))


def sweep(
    candidates: Lists, context: Context, settings: Settings, weights: Sequence[float]
) -> Iterator[Reranking]:
    """Re-rank at each weight, starting from the solution at the nearest weight so far.

    The weight nearest to that of the settings comes first, so that it gives what a single run does.
    """
    candidates = without_masked(candidates, context.k)
    problem = _problem(candidates, context, settings, _plan(candidates, context, settings))
    solutions = dict[float, Solution]()
    by_nearness = sorted(set(weights), key=lambda other: abs(other - settings.weight))
    for weight in with_progress(by_nearness, len(by_nearness), "Pricing at each weight"):
        nearest = min(solutions, key=lambda other: abs(other - weight), default=np.nan)
        solutions[weight] = solve_dual(problem.at(weight, settings.keep), solutions.get(nearest))
    for weight in with_progress(weights, len(weights), "Repairing at each weight"):
        solution = solutions[weight]
        state = repair(problem.at(weight, settings.keep), solution.duals, solution.choice)
        yield _result(candidates, context, settings, solution, state)


def fit(candidates: Lists, context: Context, settings: Settings) -> tuple[Online, Reranking]:
    """Learn the dual variables from a sample of users. Return them with the sample's own lists."""
    candidates = without_masked(candidates, context.k)
    targets = context.targets
    if settings.exposure and all(entry.measure != "exposure" for entry in targets.fairness):
        # A single list cannot be balanced afterwards, so exposure becomes a constraint.
        fairness = (*targets.fairness, targets.on_groups.by_exposure())
        context = replace(context, targets=replace(targets, fairness=fairness))
    plan = _plan(candidates, context, settings)
    problem = _problem(candidates, context, settings, plan).at(settings.weight, settings.keep)
    solution, state = _solve(problem)
    scaling = for_other_users(candidates, settings.scores)
    online = _online(context, settings, scaling, solution, problem)
    if plan:
        online = replace(
            online, planner=_online(context, settings, scaling, plan[0], plan[1].problem)
        )
    return settled(online, candidates), _result(candidates, context, settings, solution, state)


def _solve(problem: Problem) -> Solved:
    solution = solve_dual(problem)
    return solution, repair(problem, solution.duals, solution.choice)


def _entries(candidates: Lists, context: Context, settings: Settings) -> list[Constraint]:
    """Return the constraints for the entries of `fairness`, in order of priority."""
    original, constraints = candidates.head(context.k), list[Constraint]()
    for entry in context.targets.fairness:
        floor = entry.against_evasion(original, context.k)
        if floor and not any(map(floor.same_as, constraints)):
            constraints.append(floor)
        entry = replace(entry, tolerance=settings.tolerance)
        constraints += entry.with_rounding_spread(original, context.k)
    return constraints


def _uncategorised(context: Context, settings: Settings) -> Array | None:
    """Mark the items that calibration cannot count, if there are any."""
    categories = context.targets.categories
    marks = (categories.sizes == 0)[categories.of_item]
    return marks if settings.calibrate and marks.any() else None


def _plan(candidates: Lists, context: Context, settings: Settings) -> Solved | None:
    """Solve the problem whose lists say how many items without a category each final list has.

    It has no calibration, which could gain both by dropping such items and by hiding behind them.
    """
    if (uncategorised := _uncategorised(context, settings)) is None:
        return None
    k, scaling, keep = context.k, settings.scores, settings.keep
    on_categories = replace(
        context.targets.on_categories(candidates.lengths > 0), measure="visibility"
    )
    floor = on_categories.against_evasion(candidates.head(k), k)
    assert floor
    problem = Problem.of(
        candidates,
        [*_entries(candidates, context, settings), floor],
        UserShares.none(candidates.n_users),
        len(uncategorised),
        k,
        scaling,
        uncategorised,
    )
    quotas = open_quotas(problem.items, problem.users, problem.buckets, keep)
    return _solve(replace(problem, users=problem.users._replace(quotas=quotas)).at(0, keep))


def _problem(
    candidates: Lists, context: Context, settings: Settings, plan: Solved | None
) -> Problem:
    targets, constraints = context.targets, _entries(candidates, context, settings)
    user_shares = UserShares.none(candidates.n_users)
    if settings.calibrate:
        user_shares = targets.user_shares
        on_categories = targets.on_categories(candidates.lengths > 0)
        tolerance = settings.category_tolerance
        constraints.append(
            replace(on_categories, tolerance=settings.tolerance if tolerance is None else tolerance)
        )
    return Problem.of(
        candidates,
        constraints,
        user_shares,
        len(context.data.item_ids),
        context.k,
        settings.scores,
        _uncategorised(context, settings),
        filled_quotas(plan[1].problem.items, plan[1].problem.buckets, plan[1].slots)
        if plan
        else None,
    )


def _online(
    context: Context,
    settings: Settings,
    scaling: Scaling | float,
    solution: Solution,
    problem: Problem,
) -> Online:
    """Return what goes on from a solved problem, one list at a time."""
    variables = problem.variables
    with_new_user = replace(context.targets, n_users=context.targets.n_users + 1)
    calibrates = problem.items.n_categories
    return Online(
        [constraint.with_uncovered_user() for constraint in variables.constraints],
        with_new_user.user_shares if calibrates else UserShares.none(with_new_user.n_users),
        Ledger.starting_at(solution.duals),
        len(context.data.item_ids),
        context.k,
        settings.weight,
        settings.keep,
        scaling,
        _uncategorised(context, settings),
        profile_half_life=context.targets.half_life,
    )


def _result(
    candidates: Lists,
    context: Context,
    settings: Settings,
    solution: Solution,
    state: State,
) -> Reranking:
    """Order the lists, and measure them against the upper bound."""
    problem, targets, objective = state.problem, context.targets, state.objective
    aims = [constraint for constraint in problem.variables.constraints if not constraint.auxiliary]
    buckets = problem.buckets
    entries = np.full((candidates.n_users, context.k), -1)
    entries[candidates.lengths > 0] = buckets.entries_in(state.slots)
    positions = np.where(entries >= 0, buckets.positions[entries], -1).astype(np.int64)
    if not problem.items.by_exposure.any():
        # As unsigned numbers, the -1s of a short list sort last.
        by_score = np.argsort(positions.astype(np.uint64), axis=1)
        positions = np.take_along_axis(positions, by_score, axis=1)
        if settings.exposure:
            values = buckets.values[np.take_along_axis(entries, by_score, axis=1)]
            items = candidates.items[positions]
            positions = balance_exposure(positions, items, values, targets, settings.tolerance)
            aims.append(replace(targets.on_groups.by_exposure(), tolerance=settings.tolerance))

    bound = upper_bound(problem, solution, state.slots)
    gap = max(bound - objective, 0) / max(abs(bound), 1e-12)
    log.info(f"Joint: objective {objective:.3f}, upper bound {bound:.3f}, gap {gap:.4%}")
    facts = {"objective": objective, "bound": bound, "gap": gap}
    return Reranking(candidates.pick(positions), facts=facts, aims=aims)


def _needs(settings: Settings, entries: Sequence[Entry]) -> list[str]:
    reorders = settings.exposure and all(entry.measure != "exposure" for entry in entries)
    on_groups = reorders or any(entry.attribute == "groups" for entry in entries)
    needed = {"groups": on_groups, "categories": settings.calibrate}
    return [attribute for attribute in needed if needed[attribute]]


JOINT = Reranker(rerank, settings=Settings, needs=_needs, swept="weight", sweep=sweep, fit=fit)
