"""Joint chooses all lists at once, as the solution of one constrained optimisation.

The method is this project's own, and docs/method.md states it. It maximises the lists' scores minus
their weighted miscalibration, while the shares of groups and of categories meet their targets.
Lagrangian relaxation (`dual`) brings the shares near the targets and bounds the optimum, and local
search (`repair`) reduces the remaining violations.
"""

import logging
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from moregin.components import Between, Context, Reranker, Reranking
from moregin.core import Array, Lists, discounts
from moregin.rerank.balance import balance_exposure
from moregin.rerank.joint.dual import best_lists, solve_dual, upper_bound
from moregin.rerank.joint.problem import Problem
from moregin.rerank.joint.repair import repair
from moregin.targets import Targets

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    """These are the settings of Joint.

    Attributes:
        weight: This multiplies each user's miscalibration, which is then subtracted from the list's
            summed score. Scores are scaled to 0..1 for each user.
        tolerance: Each share of a group or a category may lie this far from its target.
        exposure: If true, each list is also reordered to balance the groups' exposure. Otherwise
            lists are in score order.
    """

    weight: Annotated[float, Between(0, 1000)] = 4.0
    tolerance: Annotated[float, Between(0, 1)] = 0.0
    exposure: bool = False


def rerank(candidates: Lists, context: Context, settings: Settings) -> Reranking:
    """Choose up to k candidates for each user, and warn of any target that the lists miss.

    The result's facts are the `objective`, its upper `bound`, the relative duality `gap` between
    them, and the disparity of each missed target (`misses`). Where items count for several
    categories, the bound and the gap are None.
    """
    targets, k = context.targets, context.k
    problem = Problem.of(candidates, targets, k, settings.weight, settings.tolerance)
    duals = solve_dual(problem)
    entries = repair(problem, duals, best_lists(problem, duals, problem.tolerances))
    outcome = problem.outcome(entries)

    positions = np.where(entries >= 0, problem.buckets.positions[entries], -1)
    by_score = np.argsort(positions.astype(np.uint64), axis=1)
    positions, entries = (
        np.take_along_axis(block, by_score, axis=1) for block in (positions, entries)
    )
    # A share moves in steps of one item, so a miss by less than that is no shortfall.
    limits = np.maximum(settings.tolerance, 2 * problem.resolution) + 1e-12
    misses = _misses(problem.names, outcome.disparities, limits)
    if settings.exposure:
        items = candidates.items[positions]
        positions = balance_exposure(
            positions, items, problem.values[entries], targets, settings.tolerance
        )
        disparities = _exposure_disparities(candidates, positions, targets)
        names = [f"exposure of {name}" for name in problem.names[: len(disparities)]]
        misses |= _misses(names, disparities, limits[: len(disparities)] / discounts(k).mean())
    if misses:
        log.warning(f"Joint came as near as it could, but {_describe(misses)}.")

    facts = {"objective": outcome.objective, "bound": None, "gap": None, "misses": misses}
    if problem.exact:
        bound = upper_bound(
            problem, duals, np.maximum(problem.tolerances, np.abs(outcome.disparities))
        )
        gap = max(bound - outcome.objective, 0) / max(abs(bound), 1e-12)
        facts |= {"bound": bound, "gap": gap}
        log.info(
            f"Joint: objective {outcome.objective:.3f}, upper bound {bound:.3f}, gap {gap:.4%}"
        )
    else:
        log.warning(
            f"Joint is a heuristic where items count for several categories: its objective is "
            f"{outcome.objective:.3f}, and it gives no bound."
        )
    return Reranking(candidates.pick(positions), facts=facts)


def _exposure_disparities(candidates: Lists, positions: Array, targets: Targets) -> Array:
    """Return each group's share of exposure minus its target share."""
    users, ranks = np.nonzero(positions >= 0)
    items, weights = candidates.items[positions[users, ranks]], discounts(positions.shape[1])[ranks]
    return targets.groups.shares(targets.groups.tally(items, weights)) - targets.group_shares


def _misses(names: list[str], disparities: Array, limits: Array) -> dict[str, float]:
    """Return the disparities that exceed their limits by name, the largest shortfall first."""
    return {
        names[at]: float(disparities[at])
        for at in np.argsort(disparities)
        if abs(disparities[at]) > limits[at]
    }


def _describe(misses: dict[str, float]) -> str:
    """Put the missed targets into words for a warning."""
    short = [f"{name} falls short by {-by:.2g}" for name, by in misses.items() if by < 0]
    # A surplus is only the other side of a shortfall, where there is one.
    return "; ".join(short or [f"{name} is over by {by:.2g}" for name, by in misses.items()])


JOINT = Reranker(rerank, settings=Settings, needs=["groups", "categories"], swept="weight")
