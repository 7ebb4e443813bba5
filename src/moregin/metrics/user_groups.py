"""Means of the per-user metrics over groups of users, and the gaps between them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from moregin.components import Context
from moregin.core.attributes import ACTIVITY, user_groups
from moregin.core.types import Array

MOST_GROUPS = 30  # A column with more values, such as a postcode, is reported only on request.
COLUMNS = ("attribute", "group", "metric", "users", "value", "gap")

Groupings = dict[str, tuple[tuple[str, ...], Array]]


def user_groupings(context: Context) -> Groupings:
    """Group the users by activity, by each column with few values, and by each `within`."""
    columns = context.data.user_attributes
    few = [name for name, cells in columns.items() if 2 <= len({*cells} - {""}) <= MOST_GROUPS]
    within = [entry.within for entry in context.targets.entries if entry.within]
    return {name: user_groups(context.data, name) for name in (ACTIVITY, *few, *within)}


def by_user_group(
    groupings: Groupings, per_user: Mapping[str, Array], with_errors: bool = False
) -> list[dict[str, Any]]:
    """Return a record of `COLUMNS` for each metric and each group that has measured users.

    The gap is the largest mean among the attribute's groups minus the smallest. `with_errors`
    adds each mean's `standard_error`, which is 0 for a single user.
    """
    records = []
    for attribute, (names, groups) in groupings.items():
        for metric, values in per_user.items():
            counted = (groups >= 0) & ~np.isnan(values)
            sizes = np.bincount(groups[counted])
            sums = np.bincount(groups[counted], values[counted])
            means = {group: float(sums[group] / sizes[group]) for group in np.flatnonzero(sizes)}
            for group, mean in means.items():
                gap = max(means.values()) - min(means.values())
                cells = attribute, names[group], metric, int(sizes[group]), mean, gap
                records.append(dict(zip(COLUMNS, cells, strict=True)))
                if with_errors:
                    variance = values[counted & (groups == group)].var()
                    records[-1]["standard_error"] = (
                        float(variance / max(sizes[group] - 1, 1)) ** 0.5
                    )
    return records
