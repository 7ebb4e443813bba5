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
from moregin.core import Array, Lists
from moregin.fairness import Entry
from moregin.rerank.balance import balance_exposure
from moregin.rerank.joint.dual import solve_dual, upper_bound
from moregin.rerank.joint.online import Online
from moregin.rerank.joint.problem import Objective, Problem
from moregin.rerank.joint.repair import State, repair
from moregin.rerank.scores import Scaling, warn_of_outliers
from moregin.user_shares import UserShares

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    """These are the settings of Joint.

    Attributes:
        weight: This multiplies each user's miscalibration, which is then subtracted from the list's
            summed score.
        tolerance: Each share may lie this far from its target.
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


def rerank(candidates: Lists, context: Context, settings: Settings) -> Reranking:
    """Choose up to k candidates for each user.

    The result's facts are the `objective`, its upper `bound` and the relative duality `gap` between
    them. Where items count for several categories, the bound and the gap are None.
    """
    return next(sweep(candidates, context, settings, [settings.weight]))


def sweep(
    candidates: Lists, context: Context, settings: Settings, weights: Sequence[float]
) -> Iterator[Reranking]:
    """Re-rank at each weight in turn, starting from the dual variables of the one before."""
    problem, solution = _problem(candidates, context, settings), None
    for weight in weights:
        objective = Objective.of(problem.items, context.k, weight, settings.keep)
        problem = replace(problem, objective=objective)
        duals, choice, _ = solution = solve_dual(problem, solution)
        yield _result(candidates, context, settings, duals, repair(problem, duals, choice))


def fit(candidates: Lists, context: Context, settings: Settings) -> Online:
    """Learn the dual variables from a sample of users, so as to make further lists one by one."""
    targets, k = context.targets, context.k
    if settings.exposure and all(one.measure != "exposure" for one in targets.fairness):
        # A single list cannot be balanced afterwards, so exposure becomes a constraint.
        fairness = (*targets.fairness, targets.on_groups.by_exposure())
        context = replace(context, targets=replace(targets, fairness=fairness))
    problem = _problem(candidates, context, settings)
    problem = replace(
        problem, objective=Objective.of(problem.items, k, settings.weight, settings.keep)
    )
    with_new_user = replace(targets, n_users=targets.n_users + 1)
    return Online(
        [one.with_uncovered_user() for one in problem.variables.constraints],
        with_new_user.user_shares if settings.calibrate else UserShares.none(with_new_user.n_users),
        solve_dual(problem).duals,
        len(context.data.item_ids),
        k,
        settings.weight,
        settings.keep,
        settings.scores,
    )


def _problem(candidates: Lists, context: Context, settings: Settings) -> Problem:
    targets, constraints = context.targets, list(context.targets.fairness)
    user_shares = UserShares.none(candidates.n_users)
    if settings.calibrate:
        user_shares = targets.user_shares
        constraints.append(targets.on_categories(candidates.lengths > 0))
    if settings.scores == "range":
        warn_of_outliers(candidates, context.data.user_ids, "Joint")
    constraints = [replace(one, tolerance=settings.tolerance) for one in constraints]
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
    aims, buckets = list(problem.variables.constraints), problem.buckets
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
