"""Joint (ours): all lists at once, as one optimisation. docs/method.md states the problem.

Prices on groups and categories (`prices`) bring the shares near their targets and bound the
optimum; swaps (`repair`) close what is left.
"""

import logging
from dataclasses import dataclass

import numpy as np

from moregin.core import Array, Lists, discounts
from moregin.rerank.balance import balance_exposure
from moregin.rerank.joint.prices import best_lists, find_prices, upper_bound
from moregin.rerank.joint.problem import Problem
from moregin.rerank.joint.repair import repair
from moregin.rerank.result import Reranking
from moregin.settings import choice, number
from moregin.targets import Targets

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    weight: float = number(4.0, 0, 1000)  # of each user's miscalibration, against their scores
    tolerance: float = number(0.0, 0, 1)  # how far a share may lie from its target
    exposure: bool = choice(False, True)


def rerank(candidates: Lists, targets: Targets, k: int, settings: Settings) -> Reranking:
    problem = Problem.of(candidates, targets, k, settings.weight, settings.tolerance)
    prices = find_prices(problem)
    entries = repair(problem, prices, best_lists(problem, prices, problem.allowed))
    outcome = problem.outcome(entries)

    positions = np.where(entries >= 0, problem.shelves.positions[entries], -1)
    by_score = np.argsort(positions.astype(np.uint64), axis=1)
    positions, entries = (
        np.take_along_axis(block, by_score, axis=1) for block in (positions, entries)
    )
    # A share moves in steps of one item, so a miss by less than that is no shortfall.
    limits = np.maximum(settings.tolerance, 2 * problem.grain) + 1e-12
    misses = _misses(problem.names, outcome.gaps, limits)
    if settings.exposure:
        items = candidates.items[positions]
        positions = balance_exposure(
            positions, items, problem.values[entries], targets, settings.tolerance
        )
        gaps = _exposure_gaps(candidates, positions, targets)
        names = [f"exposure of {name}" for name in problem.names[: len(gaps)]]
        misses |= _misses(names, gaps, limits[: len(gaps)] / discounts(k).mean())
    if misses:
        log.warning(f"Joint came as near as it could, but {_describe(misses)}.")

    facts = {"objective": outcome.objective, "bound": None, "gap": None, "misses": misses}
    if problem.exact:
        bound = upper_bound(problem, prices, np.maximum(problem.allowed, np.abs(outcome.gaps)))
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


def _exposure_gaps(candidates: Lists, positions: Array, targets: Targets) -> Array:
    users, ranks = np.nonzero(positions >= 0)
    items, weights = candidates.items[positions[users, ranks]], discounts(positions.shape[1])[ranks]
    return targets.groups.shares(targets.groups.tally(items, weights)) - targets.group_shares


def _misses(names: list[str], gaps: Array, limits: Array) -> dict[str, float]:
    return {names[at]: float(gaps[at]) for at in np.argsort(gaps) if abs(gaps[at]) > limits[at]}


def _describe(misses: dict[str, float]) -> str:
    short = [f"{name} falls short by {-gap:.2g}" for name, gap in misses.items() if gap < 0]
    # A surplus is only the other side of a shortfall, where there is one.
    return "; ".join(short or [f"{name} is over by {gap:.2g}" for name, gap in misses.items()])
