"""Items classified by their set of labels, and counts of labels among items."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from moregin.core.types import Array, Labels


@dataclass(frozen=True)
class Combinations:
    """Items classified by their set of labels, such as "Europe and North America".

    Attributes:
        names: The names of the single labels.
        of_item: The combination of each item.
        table: A row of ascending label codes for each combination, padded with -1. Items
            without a label have the empty combination.
    """

    names: list[str]
    of_item: Array
    table: Array

    @staticmethod
    def of(labels: Labels, first_only: bool = False) -> "Combinations":
        """Find the combinations that occur. With `first_only`, an item keeps its first label."""
        item_labels = [
            tuple(sorted(codes[:1] if first_only else codes)) for codes in labels.of_each_item()
        ]
        index = {codes: number for number, codes in enumerate(sorted(set(item_labels)))}
        table = np.full((len(index), max(map(len, index))), -1, np.int32)
        for codes, number in index.items():
            table[number, : len(codes)] = codes
        of_item = np.array([index[codes] for codes in item_labels], dtype=np.int32)
        return Combinations(labels.names, of_item, table)

    @cached_property
    def sizes(self) -> Array:
        """The number of labels in each combination."""
        return (self.table >= 0).sum(axis=1).astype(np.float64)

    @cached_property
    def members(self) -> Array:
        """A combinations x labels matrix that is 1 where the label is in the combination."""
        members = np.zeros((len(self.table), len(self.names)))
        members[self.each_label(np.arange(len(self.table)))] = 1
        return members

    def each_label(self, combinations: Array) -> tuple[Array, Array]:
        """Return two arrays that pair each index into `combinations` with each of its labels."""
        labels = self.table.take(combinations, axis=0).ravel()
        cells = np.flatnonzero(labels >= 0)
        return cells // self.table.shape[1], labels[cells]

    def tally(self, items: Array, weights: Array | None = None) -> Array:
        """Count how often each combination occurs among these items, or sum their `weights`."""
        return np.bincount(self.of_item[items], weights, len(self.table)).astype(np.float64)

    def shares(self, tally: Array) -> Array:
        """Turn a tally into label shares. An item counts once for each of its labels."""
        combinations, labels = self.each_label(np.arange(len(self.table)))
        counts = np.bincount(labels, tally[combinations], len(self.names))
        return counts / (counts.sum() or 1)


def item_kinds(attributes: Sequence[Combinations]) -> tuple[Array, Array]:
    """Number the *kinds* of item, where items of one kind have the same labels in all attributes.

    Return each item's kind, and a row for each kind with its combination in each attribute.
    """
    rows = np.column_stack([labels.of_item for labels in attributes])
    combinations, kind_of_item = np.unique(rows, axis=0, return_inverse=True)
    return kind_of_item.astype(np.int32), combinations
