"""The columns that a run needs, so that their absence stops it at the start."""

from collections.abc import Iterable
from typing import Any

from moregin.components.loading import Instance
from moregin.core.fairness import GroupTargets, parse_entries


def needed_columns(
    instances: Iterable[Instance[Any]],
    fairness: Any = None,
    group_targets: GroupTargets = "training",
) -> dict[str, str]:
    """Map each needed column to the words for something that needs it."""
    entries = parse_entries(fairness)
    needed = {name: str(instance) for instance in instances for name in instance.needs(entries)}
    if fairness is not None:
        needed |= {entry.attribute: "an entry of `fairness`" for entry in entries}
    if not isinstance(group_targets, str) or group_targets != "training":
        needed["groups"] = "`group_targets`"
    return needed
