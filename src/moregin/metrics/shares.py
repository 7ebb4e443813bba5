"""The shares that fairness bounds, with their targets, for the report."""

import itertools
from typing import Any

import numpy as np

from moregin.core.constraints import Constraint
from moregin.core.targets import Targets
from moregin.core.types import Lists

MOST_SHARES = 48  # of one constraint


def describe_shares(targets: Targets) -> list[dict[str, Any]]:
    """Name each constraint's recorded shares, and give their bounds."""
    return [
        {
            "attribute": constraint.attribute,
            "measure": constraint.measure,
            "within": constraint.within,
            "stated": targets.fairness_is_stated and number < len(targets.fairness),
            "count": len(_bounded_labels(constraint)) * len(constraint.user_groups),
            "shares": [
                {
                    "label": constraint.labels.names[label],
                    "users": constraint.user_groups[users],
                    "low": float(constraint.low[label]),
                    "high": float(constraint.high[label]),
                }
                for label, users in _recorded(constraint)
            ],
        }
        for number, constraint in enumerate(_constraints(targets))
    ]


def recorded_shares(lists: Lists, targets: Targets, k: int) -> list[list[float | None]]:
    """Return the shares that `describe_shares` names. Users with nothing counted have None."""
    found = []
    for constraint in _constraints(targets):
        counts = constraint.counts(lists, k)
        totals = counts.sum(axis=1)
        found.append(
            [
                float(counts[users, label] / totals[users]) if totals[users] else None
                for label, users in _recorded(constraint)
            ]
        )
    return found


def entry_disparities(lists: Lists, targets: Targets, k: int) -> list[tuple[str, float]]:
    """Return each stated entry's name and summed disparity, in the group of users where that is most."""
    return [
        (entry.name, entry.summed_disparity(lists, k))
        for entry in (targets.fairness if targets.fairness_is_stated else ())
    ]


def _constraints(targets: Targets) -> list[Constraint]:
    """Return the entries of `fairness`, and then the two measures that every run takes of groups."""
    plain = [targets.on_groups, targets.on_groups.by_exposure()] if targets.groups.names else []
    unstated = [usual for usual in plain if not any(map(usual.same_as, targets.fairness))]
    return [*targets.fairness, *unstated]


def _bounded_labels(constraint: Constraint) -> list[int]:
    """Return the labels that have a target, a floor or a cap, with the largest floor first."""
    order = np.argsort(-constraint.low, kind="stable")
    return order[((constraint.low > 0) | (constraint.high < 1))[order]].tolist()


def _recorded(constraint: Constraint) -> list[tuple[int, int]]:
    pairs = itertools.product(_bounded_labels(constraint), range(len(constraint.user_groups)))
    return list(itertools.islice(pairs, MOST_SHARES))
