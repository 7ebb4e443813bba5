"""A re-ranker's aims, recounted from its lists, and where they fall short."""

import logging
from itertools import chain, count
from typing import Any

import numpy as np

from moregin.components.kinds import Context, Reranking
from moregin.core.constraints import FEW_ITEMS, NOTICEABLE, Constraint
from moregin.core.types import Lists
from moregin.core.user_shares import UserShares

log = logging.getLogger(__name__)

POOR_CALIBRATION = 0.5  # A quarter of the average list is then in the wrong categories.
NAMED_MISSES = 5
POOR_ROUNDING = 0.05  # Disparities of less than an item each are a miss if they sum to more.


def recount(name: str, result: Reranking, context: Context) -> dict[str, Any]:
    """Return facts on how far the lists are from their aims, and log what was missed.

    `misses` gives the disparity of each share that is off by an item or more, and the sum of an aim's
    smaller ones where that is large. `shortfall` sums their sizes. `ignored` names the entries of
    `fairness` that the re-ranker did not aim at.
    """
    facts: dict[str, Any] = {}
    if result.aims:
        facts["misses"] = {}
        for aim in result.aims:
            misses, rest = _misses(aim, result.lists, context.k)
            if result.warns_of_misses:
                _log_misses(f"{name} ends short of its aim for {aim.name}", misses)
                _log_rest(name, aim, rest)
            if rest:
                misses[f"{aim.name}, by less than an item each"] = rest
            for label, disparity in misses.items():
                # Several entries can bound the same share.
                keys = chain([label], (f"{label} ({number})" for number in count(2)))
                facts["misses"][next(key for key in keys if key not in facts["misses"])] = disparity
        facts["shortfall"] = sum(map(abs, facts["misses"].values()), 0.0)
    if result.calibrated:
        facts["calibration_shortfall"] = short = _calibration_shortfall(result.lists, context)
        log.log(
            logging.WARNING if short > POOR_CALIBRATION else logging.INFO,
            f"{name}: the users' miscalibration is {short:.2g} more than rounding to whole items "
            "explains",
        )
    # The default entry is the paper's setting, in which the baselines are known to ignore it.
    if context.targets.fairness_is_stated:
        for entry in context.targets.fairness:
            if not any(aim.same_as(entry) for aim in result.aims):
                facts.setdefault("ignored", []).append(entry.name)
                total = entry.summed_disparity(result.lists, context.k)
                log.warning(
                    f"{name} cannot aim at the `fairness` entry for {entry.name}. "
                    f"Its lists have a summed disparity of {total:.2g} there"
                )
    return facts


def _misses(aim: Constraint, lists: Lists, k: int) -> tuple[dict[str, float], float]:
    """Return the missed shares' disparities by name, with the largest shortfall first, and the rest.

    The rest sums the smaller disparities in the group of users where that is most. It is 0 if slight.
    """
    disparities, totals = aim.disparities(lists, k)
    # An exact share can only be met to within an item. A floor or a cap can be met outright.
    exact = (aim.low == aim.high) & (totals > 0)[:, None]
    one_item = np.where(exact, max(aim.resolution, 1) / np.maximum(totals, 1)[:, None], 0)
    missed = np.abs(disparities) > np.maximum(aim.tolerance, one_item) + 1e-9
    named = [(aim.label_name(*at), float(disparities[tuple(at)])) for at in np.argwhere(missed)]
    rests = (np.maximum(np.abs(disparities) - aim.tolerance, 0) * ~missed).sum(axis=1)
    poor = rests.max() > POOR_ROUNDING and rests @ totals > FEW_ITEMS
    return dict(sorted(named, key=lambda miss: miss[1])), float(rests.max()) if poor else 0.0


def _log_misses(heading: str, misses: dict[str, float]) -> None:
    if not misses:
        return
    # A surplus is only the other side of a shortfall, where there is one.
    parts = [f"{name} falls short by {-by:.2g}" for name, by in misses.items() if by < 0]
    parts = parts or [f"{name} is over by {by:.2g}" for name, by in reversed(misses.items())]
    if len(parts) > NAMED_MISSES:
        parts[NAMED_MISSES:] = [f"and {len(parts) - NAMED_MISSES} more"]
    total = sum(map(abs, misses.values()))
    log.log(
        logging.WARNING if total > NOTICEABLE else logging.INFO,
        f"{heading}, by {total:.2g} in all, surpluses included: {'; '.join(parts)}",
    )


def _log_rest(name: str, aim: Constraint, rest: float) -> None:
    if rest:
        where = " in one group of users" if aim.within else ""
        log.warning(
            f"{name}: the lists have too few places for the shares of {aim.name}. "
            f"Disparities of less than an item each add up to {rest:.2g}{where}"
        )


def _calibration_shortfall(lists: Lists, context: Context) -> float:
    """Return the users' mean miscalibration, less that of their shares rounded to k items."""
    wanted, listed = context.targets.user_shares, lists.lengths > 0
    distances = wanted.distances(UserShares.of_lists(context.targets.categories, lists))
    return float(np.maximum(distances - wanted.rounding_errors(context.k), 0)[listed].mean())
