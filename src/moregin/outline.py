"""This module describes a dataset's items and users, as far as they are known without its ratings."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from moregin.core import Dataset

Cells = list[str] | None


@dataclass(frozen=True)
class Outline:
    """An outline is enough to check the entries of `fairness` before any job runs.

    Attributes:
        items: These are the cells of each column of the items, or None where they are not known.
        users: These are the same for the users.
        separator: This joins the values of one cell of the items.
    """

    items: Mapping[str, Cells]
    users: Mapping[str, Cells] = field(default_factory=dict)
    separator: str = "|"

    @staticmethod
    def of(dataset: Dataset) -> "Outline":
        """Return the outline of a dataset that has been read."""
        labels = {role: own.names for role, own in dataset.labels.items()}
        return Outline(labels | dataset.item_attributes, dataset.user_attributes, dataset.separator)
