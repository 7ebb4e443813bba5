"""A dataset's items and users, as far as they are known without its ratings."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from moregin.core.types import Dataset

Cells = list[str] | None


@dataclass(frozen=True)
class Outline:
    """Enough to check `fairness`, and what components need, before any job runs.

    Attributes:
        items: The cells of each column of the items, or None where they are not known.
        users: The same for the users.
        separator: What joins the values of one cell of the items.
        timed: The ratings have timestamps.
    """

    items: Mapping[str, Cells]
    users: Mapping[str, Cells] = field(default_factory=dict)
    separator: str = "|"
    timed: bool = True

    @staticmethod
    def of(dataset: Dataset) -> "Outline":
        """Return the outline of a dataset that has been read."""
        labels = {role: held.names for role, held in dataset.labels.items()}
        items, timed = labels | dataset.item_attributes, dataset.train.times is not None
        return Outline(items, dataset.user_attributes, dataset.separator, timed)

    @property
    def column_names(self) -> list[str]:
        """The columns of the ratings, of the items and of the users."""
        timed = ["timestamp"] if self.timed else []
        return ["user", "item", "rating", *timed, *self.items, *self.users]
