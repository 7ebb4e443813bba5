"""What the re-rankers that act on one attribute of the items share.

It finds the entry of `fairness` that they follow, and can divide the items into the two classes
that some papers assume.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from moregin.components import Context
from moregin.core.attributes import POPULARITY, item_labels
from moregin.core.combinations import Combinations
from moregin.core.constraints import Constraint
from moregin.core.errors import InputError, unknown
from moregin.core.fairness import Entry, target_shares
from moregin.core.types import Lists

OTHER, PROTECTED, UNLABELLED = range(3)  # The combinations of `two_classes`.


class NamesAttribute(Protocol):
    """Settings that may name an attribute of the items."""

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


def two_classes(labels: Combinations, protected: Sequence[str]) -> Combinations:
    """Class an item as protected if it has any of these labels. An unlabelled one has no class."""
    is_protected = labels.members @ np.isin(labels.names, protected) > 0
    classes = np.where(labels.sizes > 0, is_protected, UNLABELLED).astype(np.int32)
    table = np.array([[OTHER], [PROTECTED], [-1]], np.int32)
    return Combinations(["other", "protected"], classes[labels.of_item], table)


def _attribute(settings: NamesAttribute, entries: Sequence[Entry]) -> str:
    return settings.attribute or (entries[0].attribute if entries else "groups")
