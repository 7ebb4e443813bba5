"""How far the groups' shares of all lists lie from their targets.

Disparate visibility and exposure come from Gómez, Boratto and Salamó (2022), "Provider fairness
across continents in collaborative recommender systems".
"""

import itertools
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from moregin.components import Context, Metric
from moregin.components.loading import Instance
from moregin.core.fairness import Entry, GroupTargets, Measure, checked_targets, parse_entries
from moregin.core.targets import Targets
from moregin.core.types import Array, Lists, discounts


@dataclass(frozen=True)
class EntrySettings:
    """Which entry of `fairness` is recounted, and how.

    Attributes:
        entry: Its position in the list, from 0.
        measure: What takes the place of its own measure.
        all_users: If true, its `within` is disregarded.
    """

    entry: int
    measure: Measure
    all_users: bool


def group_disparities(lists: Lists, targets: Targets, weights: Array | None = None) -> Array:
    """Return each group's share of the listed items, which may be weighted, minus its target."""
    groups = targets.groups
    return groups.shares(groups.tally(lists.items, weights)) - targets.group_shares


def _visibility(lists: Lists, context: Context, _: object) -> float:
    return float(np.abs(group_disparities(lists, context.targets)).sum())


def _exposure(lists: Lists, context: Context, _: object) -> float:
    weights = discounts(context.k)[lists.ranks]
    return float(np.abs(group_disparities(lists, context.targets, weights)).sum())


def _of_entry(lists: Lists, context: Context, settings: EntrySettings) -> float:
    """Sum what lies beyond the entry's bounds, in the group of users where that is most."""
    constraint = replace(context.targets.fairness[settings.entry], measure=settings.measure)
    if settings.all_users:
        constraint = replace(constraint, within=None, user_groups=("",), group_of_user=None)
    return constraint.summed_disparity(lists, context.k)


def entry_metrics(fairness: Any, group_targets: GroupTargets) -> list[Instance[Metric]]:
    """Return the metrics that recount the entries of `fairness`, beyond the two plain ones.

    Their names follow from the config alone, as in `delta_total[country within age]`.
    """
    entries = parse_entries(fairness)
    group_targets = checked_targets(group_targets, ["group_targets"])
    counted = [(number, entry, False) for number, entry in enumerate(entries)]
    measured_for_all = {"groups", *(entry.attribute for entry in entries if not entry.within)}
    counted += [
        (number, replace(entry, within=None), True)
        for number, entry in enumerate(entries)
        if entry.attribute not in measured_for_all
    ]
    seen, subjects, metrics = [Entry("groups", targets=group_targets)], set(), []
    for number, entry, all_users in counted:
        bounds = replace(entry, measure="visibility", targets=entry.exact_targets(group_targets))
        if bounds in seen:
            continue
        seen.append(bounds)
        plain = entry.attribute + (f" within {entry.within}" if entry.within else "")
        options = itertools.chain([plain], (f"{plain} ({count})" for count in itertools.count(2)))
        subjects.add(subject := next(name for name in options if name not in subjects))
        for name, measure in (("delta_total", "visibility"), ("delta_exposure", "exposure")):
            values = {"entry": number, "measure": measure, "all_users": all_users}
            by = "by " + re.sub(r"^groups\b", "group", subject)
            title, label = _title(entry, measure, by), f"{measure} disparity {by}"
            titled = replace(OF_ENTRY, title=title, label=label)
            metrics.append(Instance(f"{name}[{subject}]", ENTRY_ADDRESS, titled, values))
    return metrics


def _title(entry: Entry, measure: str, by: str) -> str:
    bounded = entry.at_least or entry.at_most
    what = f"{measure.capitalize()} beyond the bounds" if bounded else f"Disparate {measure}"
    return f"{what}, {by}" + (", in the worst group of users" if entry.within else "")


ENTRY_ADDRESS = f"{__name__}:OF_ENTRY"
OF_ENTRY = Metric(_of_entry, "lower", settings=EntrySettings)
DELTA_TOTAL = Metric(
    _visibility, "lower", "ΔTotal: disparate visibility of the groups", "ΔTotal", needs=["groups"]
)
DELTA_EXPOSURE = Metric(
    _exposure, "lower", "Disparate exposure of the groups", "ΔExposure", needs=["groups"]
)
