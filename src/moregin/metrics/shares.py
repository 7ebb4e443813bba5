"""The aims of `fairness`, and how any lists meet them, for the report."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from moregin.core.attributes import POPULARITY, POPULARITY_BANDS
from moregin.core.constraints import NOTICEABLE, Constraint, rank_weights
from moregin.core.fairness import GroupTargets
from moregin.core.targets import Targets
from moregin.core.types import Dataset, Lists

MOST_SHARES = 600  # are recorded of one aim. Whether it is met covers all.
# An exact target is met to within the smaller of these: a share, and a part of the target.
SLACK, RELATIVE_SLACK = NOTICEABLE / 2, 0.05


def describe_aims(
    dataset: Dataset, targets: Targets, group_targets: GroupTargets
) -> list[dict[str, Any]]:
    """Say what each aim asks, and name its recorded shares."""
    aims = []
    for entry, aim in zip(targets.entries, targets.fairness, strict=False):
        exact, column = entry.exact_targets(group_targets), dataset.headers.get(aim.attribute)
        n_labels = len(_bounded_labels(aim))
        aims.append(
            {
                "column": column or aim.attribute,
                "banded": POPULARITY in (column, aim.attribute)
                and tuple(aim.labels.names) == POPULARITY_BANDS,
                "measure": aim.measure,
                "within": aim.within,
                "uncovered": 0 if aim.group_of_user is None else int((aim.group_of_user < 0).sum()),
                "targets": exact if isinstance(exact, str) else "",
                "labels": n_labels,
                "count": n_labels * len(aim.user_groups),
                "shares": [_described(aim, *at) for at in _recorded(aim)],
            }
        )
    return aims


def recount_aims(
    lists: Lists, targets: Targets, k: int, ignored: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """Judge lists by each aim, whatever their method tried. It `ignored` the aims of these names."""
    names = [aim.name for aim in targets.fairness]
    return [
        _recounted(aim, lists, k) | {"ignored": ignored.count(aim.name) == names.count(aim.name)}
        for aim in targets.fairness
    ]


def _recounted(aim: Constraint, lists: Lists, k: int) -> dict[str, Any]:
    counts, recorded = aim.counts(lists, k), _recorded(aim)
    totals = counts.sum(axis=1)
    shares = counts / np.where(totals > 0, totals, 1)[:, None]
    slack = (aim.low == aim.high) * np.minimum(SLACK, RELATIVE_SLACK * aim.low)
    largest_item = float(rank_weights(k)[0]) if aim.measure == "exposure" else 1
    missed, rest = replace(aim, resolution=largest_item).misses(lists, k, slack)
    summed = np.abs(aim.disparities(lists, k)[0]).sum(axis=1)
    # A surplus is only the other side of a shortfall, where there is one.
    worst = np.unravel_index(missed.argmin() if missed.min() < 0 else missed.argmax(), missed.shape)
    return {
        "met": not (missed.any() or rest),
        # Summed in each group of users, and 0 in one that meets the aim.
        "disparities": (summed * (missed.any(axis=1) | bool(rest))).tolist(),
        "misses": int(np.count_nonzero(missed)),
        "worst": _described(aim, *worst) | {"share": float(shares[worst])}
        if missed.any()
        else None,
        "shares": [float(shares[at]) if totals[at[0]] else None for at in recorded],
        "missed": [bool(missed[at]) for at in recorded],
    }


def _described(aim: Constraint, users: Any, label: Any) -> dict[str, Any]:
    return {
        "label": aim.labels.names[label],
        "users": aim.user_groups[users],
        "low": float(aim.low[label]),
        "high": float(aim.high[label]),
    }


def _bounded_labels(aim: Constraint) -> list[int]:
    """Return the labels that have a target, a floor or a cap, with the largest floor first."""
    order = np.argsort(-aim.low, kind="stable")
    return order[((aim.low > 0) | (aim.high < 1))[order]].tolist()


def _recorded(aim: Constraint) -> list[tuple[int, int]]:
    """Return the group of users and the label of each share that is kept."""
    pairs = itertools.product(_bounded_labels(aim), range(len(aim.user_groups)))
    return [(users, label) for label, users in itertools.islice(pairs, MOST_SHARES)]
