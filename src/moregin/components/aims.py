"""A re-ranker's aims, recounted from its lists, and where they fall short."""

import logging
from collections.abc import Mapping
from itertools import chain, count
from typing import Any

import numpy as np

from moregin.components.kinds import Context, Reranking
from moregin.core.constraints import NOTICEABLE, Constraint
from moregin.core.notes import warn
from moregin.core.types import Lists
from moregin.core.user_shares import UserShares

log = logging.getLogger(__name__)

POOR_CALIBRATION = 0.5  # A quarter of the average list is then in the wrong categories.
NAMED_MISSES = 5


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
            missed, rest = aim.misses(result.lists, context.k)
            named = [(aim.label_name(*at), float(missed[tuple(at)])) for at in np.argwhere(missed)]
            misses = dict(sorted(named, key=lambda miss: miss[1]))
            if result.warns_of_misses:
                _log_misses(name, aim, misses)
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
        text = (
            f"{name}: the users' miscalibration is {short:.2g} more than rounding to whole items "
            "explains"
        )
        if short > POOR_CALIBRATION:
            warn(log, text, short / 2)
        else:
            log.info(text)
    entries = context.targets.fairness
    if ignored := [entry.name for entry in entries if not any(map(entry.same_as, result.aims))]:
        facts["ignored"] = ignored
    return facts


def warn_of_ignored(name: str, facts: Mapping[str, Any]) -> None:
    """Warn of the entries that a re-ranker did not aim at, where no table of aims shows that."""
    for entry in facts.get("ignored", ()):
        log.warning(f"{name} cannot aim at the `fairness` entry for {entry}")


def _log_misses(name: str, aim: Constraint, misses: dict[str, float]) -> None:
    if not misses:
        return
    # A surplus is only the other side of a shortfall, where there is one.
    parts = [f"{label} falls short by {-by:.2g}" for label, by in misses.items() if by < 0]
    parts = parts or [f"{label} is over by {by:.2g}" for label, by in reversed(misses.items())]
    if len(parts) > NAMED_MISSES:
        parts[NAMED_MISSES:] = [f"and {len(parts) - NAMED_MISSES} more"]
    total = sum(map(abs, misses.values()))
    text = (
        f"{name} ends short of its aim for {aim.name}, by {total:.2g} in all, surpluses included: "
        f"{'; '.join(parts)}"
    )
    if total > NOTICEABLE:
        asked = np.where(aim.high < 1, aim.high, aim.low).sum(axis=-1).max()
        warn(log, text, total / max(asked, total))
    else:
        log.info(text)


def _log_rest(name: str, aim: Constraint, rest: float) -> None:
    if rest:
        where = " in one group of users" if aim.within else ""
        warn(
            log,
            f"{name}: the lists have too few places for the shares of {aim.name}. "
            f"Disparities of less than an item each add up to {rest:.2g}{where}",
            min(rest, 1),
        )


def _calibration_shortfall(lists: Lists, context: Context) -> float:
    """Return the users' mean miscalibration, less that of their shares rounded to k items."""
    wanted, listed = context.targets.user_shares, lists.lengths > 0
    distances = wanted.distances(UserShares.of_lists(context.targets.categories, lists))
    return float(np.maximum(distances - wanted.rounding_errors(context.k), 0)[listed].mean())
