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
from moregin.constraints import NOTICEABLE, Constraint
from moregin.core import Array, Lists
from moregin.fairness import Entry
from moregin.rerank.balance import balance_exposure
from moregin.rerank.joint.dual import Solution, solve_dual, upper_bound
from moregin.rerank.joint.online import Online
from moregin.rerank.joint.problem import Problem
from moregin.rerank.joint.repair import State, repair
from moregin.rerank.scores import Scaling, warn_of_outliers
from moregin.user_shares import UserShares

log = logging.getLogger(__name__)

LABELLED_PART = 0.8  # The items that have a value keep this much of their share of the lists.


@dataclass(frozen=True)
class Settings:
    """These are the settings of Joint.

    Attributes:
        weight: This multiplies each user's miscalibration, which is then subtracted from the list's
            summed score.
        tolerance: Each share may lie this far from its target.
        category_tolerance: This takes the place of `tolerance` for the categories' mean shares.
        exposure: If true, the finished lists are reordered as PF does, to balance the groups'
            exposure. An entry of `fairness` that measures exposure takes its place.
        calibrate: If false, there is no miscalibration term and the categories have no targets.
        keep: Each list has at least this share of the summed score of its user's first k.
        scores: Each user's scores are scaled to 0..1 by their `range`, or by `rank`.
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
    them. Where items count for several categories, the bound and the gap are None.
    """
    return next(sweep(candidates, context, settings, [settings.weight]))


def sweep(
    candidates: Lists, context: Context, settings: Settings, weights: Sequence[float]
) -> Iterator[Reranking]:
    """Re-rank at each weight, starting from the solution at the nearest weight so far.

    The weight nearest to that of the settings comes first, so that it gives what a single run does.
    """
    problem, solutions = _problem(candidates, context, settings), dict[float, Solution]()
    for weight in sorted(set(weights), key=lambda one: abs(one - settings.weight)):
        nearest = min(solutions, key=lambda one: abs(one - weight), default=np.nan)
        solutions[weight] = solve_dual(problem.at(weight, settings.keep), solutions.get(nearest))
    for weight in weights:
        duals, choice, _ = solutions[weight]
        state = repair(problem.at(weight, settings.keep), duals, choice)
        yield _result(candidates, context, settings, duals, state)


def fit(candidates: Lists, context: Context, settings: Settings) -> tuple[Online, Reranking]:
    """Learn the dual variables from a sample of users. Return them with the sample's own lists."""
    targets, k = context.targets, context.k
    if settings.exposure and all(one.measure != "exposure" for one in targets.fairness):
        # A single list cannot be balanced afterwards, so exposure becomes a constraint.
        fairness = (*targets.fairness, targets.on_groups.by_exposure())
        context = replace(context, targets=replace(targets, fairness=fairness))
    problem = _problem(candidates, context, settings).at(settings.weight, settings.keep)
    duals, choice, _ = solve_dual(problem)
    state = repair(problem, duals, choice)
    result = _result(candidates, context, settings, duals, state)

    # Single steps cannot settle a conflict, so a later entry is held only to what the sample reached.
    variables, reached = problem.variables, problem.disparities(state.counts)
    first = next((one for one in variables.constraints if not one.auxiliary), None)
    yields = [one is not first and one.measure != "calibration" for one in variables.constraints]
    concessions = reached * variables.by_variable(yields) * (np.abs(reached) * problem.totals > 1)
    if np.abs(concessions).sum() > NOTICEABLE:
        duals = solve_dual(replace(problem, concessions=concessions)).duals

    with_new_user = replace(targets, n_users=targets.n_users + 1)
    online = Online(
        [one.with_uncovered_user() for one in variables.constraints],
        with_new_user.user_shares if settings.calibrate else UserShares.none(with_new_user.n_users),
        duals,
        concessions,
        len(context.data.item_ids),
        k,
        settings.weight,
        settings.keep,
        settings.scores,
    )
    return online, result


def _problem(candidates: Lists, context: Context, settings: Settings) -> Problem:
    targets, original = context.targets, candidates.head(context.k)
    constraints: list[Constraint] = []
    for entry in targets.fairness:
        floor = entry.against_evasion(original, context.k, LABELLED_PART)
        if floor and not any(map(floor.same_as, constraints)):
            constraints.append(floor)
        constraints.append(replace(entry, tolerance=settings.tolerance))
    user_shares = UserShares.none(candidates.n_users)
    if settings.calibrate:
        user_shares = targets.user_shares
        on_categories = targets.on_categories(candidates.lengths > 0)
        own = settings.category_tolerance
        constraints.append(
            replace(on_categories, tolerance=settings.tolerance if own is None else own)
        )
    if settings.scores == "range":
        warn_of_outliers(candidates, context.data.user_ids, "Joint")
    n_items = len(context.data.item_ids)
    return Problem.of(candidates, constraints, user_shares, n_items, context.k, settings.scores)


def _result(
    candidates: Lists,
    context: Context,
    settings: Settings,
    duals: Array,
    state: State,
) -> Reranking:
    """Order the lists, and measure them against the upper bound."""
    problem, targets, objective = state.problem, context.targets, state.objective
    aims = [one for one in problem.variables.constraints if not one.auxiliary]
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

    facts = {"objective": objective, "bound": None, "gap": None}
    if problem.exact:
        bound = upper_bound(problem, duals, state.counts)
        gap = max(bound - objective, 0) / max(abs(bound), 1e-12)
        facts |= {"bound": bound, "gap": gap}
        log.info(f"Joint: objective {objective:.3f}, upper bound {bound:.3f}, gap {gap:.4%}")
    else:
        log.warning(
            f"Joint is a heuristic where items count for several categories: its objective is "
            f"{objective:.3f}, and it gives no bound."
        )
    return Reranking(candidates.pick(positions), facts=facts, aims=aims)


def _needs(settings: Settings, entries: Sequence[Entry]) -> list[str]:
    reorders = settings.exposure and all(entry.measure != "exposure" for entry in entries)
    on_groups = reorders or any(entry.attribute == "groups" for entry in entries)
    return ["groups"] * on_groups + ["categories"] * settings.calibrate


JOINT = Reranker(rerank, settings=Settings, needs=_needs, swept="weight", sweep=sweep, fit=fit)
