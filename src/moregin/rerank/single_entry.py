"""This module serves the re-rankers that act on one attribute of the items.

It finds the entry of `fairness` that they follow, and can divide the items into the two classes
that some papers assume.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from moregin.attributes import POPULARITY, item_labels
from moregin.combinations import Combinations
from moregin.components import Context
from moregin.constraints import Constraint
from moregin.core import Array, Lists
from moregin.errors import InputError, unknown
from moregin.fairness import Entry, target_shares


class NamesAttribute(Protocol):
    """These are settings that may name an attribute of the items."""

    @property
    def attribute(self) -> str | None:
        """None stands for the attribute of the first entry of `fairness`."""


def needs(settings: NamesAttribute, entries: Sequence[Entry]) -> list[str]:
    """Return the one column that is read, or none for `popularity`, which can be computed."""
    attribute = _attribute(settings, entries)
    return [] if attribute == POPULARITY else [attribute]


def followed_entry(context: Context, settings: NamesAttribute) -> Constraint:
    """Return the first entry on the attribute, or else one with the attribute's default targets."""
    targets = context.targets
    attribute = _attribute(settings, targets.entries)
    for entry in (*targets.fairness, targets.on_groups):
        if entry.attribute == attribute:
            return entry
    labels = Combinations.of(item_labels(context.data, attribute))
    shares = target_shares(labels, context.data, "training", "attribute")
    return Constraint(attribute, labels, shares, shares)


def protected_labels(
    entry: Constraint, named: Sequence[str] | None, original: Lists, k: int
) -> list[str]:
    """Return the named labels, or else those that have too small a share of the original lists.

    Where no label is short but some are over a cap, they are all the others.
    """
    names = entry.labels.names
    if named is not None:
        for name in named:
            if name not in names:
                raise InputError(
                    f"protected: {unknown(f'label of {entry.attribute}', name, names)}"
                )
        return list(named)
    disparities, totals = entry.disparities(original, k)
    excess = (totals @ disparities).round(9)
    short = excess == 0 if excess.min() == 0 < excess.max() else excess < 0
    return [names[label] for label in np.flatnonzero(short)]


def protected_items(labels: Combinations, protected: Sequence[str]) -> Array:
    """Tell for each item whether it has any of these labels."""
    return (labels.members @ np.isin(labels.names, protected) > 0)[labels.of_item]


def _attribute(settings: NamesAttribute, entries: Sequence[Entry]) -> str:
    return settings.attribute or (entries[0].attribute if entries else "groups")
