"""All of Joint's constraints, laid end to end, with a dual variable for each share.

A *block* is one constraint inside one group of users, and has a *variable* for each label. It also
has a *cell* for each combination of labels, which is what an item has. Penalties and tallies are
kept by cell, so that an item needs one lookup for each constraint. The users whom a constraint does
not cover get a last block that has no bounds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from moregin.core.compiled import Kernel
from moregin.core.constraints import Constraint
from moregin.core.types import Array, entry_rows, start_offsets


class Bounds(NamedTuple):
    """The least and the greatest share of each variable."""

    low: Array
    high: Array

    def disparities(self, shares: Array) -> Array:
        """Return how far each share lies above its bounds or, if negative, below them."""
        return shares - np.clip(shares, self.low, self.high)


@dataclass(frozen=True)
class Variables:
    """The numbering of the blocks, variables and cells of some constraints.

    Attributes:
        constraints: In order of priority.
        first_block: Each constraint's first block, and then the number of blocks.
        block_offsets: Block b has the variables `block_offsets[b]:block_offsets[b + 1]`.
        block_of_variable: Each variable's block.
        first_cell: Each block's first cell.
        cell_offsets: An item of cell c has the *terms* `cell_offsets[c]:cell_offsets[c + 1]`.
        term_cells: Each term's cell.
        term_variables: The variable that each term counts for.
        term_amounts: How much each term counts.
        targets: The bounds as they were stated, without any tolerance.
    """

    constraints: Sequence[Constraint]
    first_block: Array
    block_offsets: Array
    block_of_variable: Array
    first_cell: Array
    cell_offsets: Array
    term_cells: Array
    term_variables: Array
    term_amounts: Array
    targets: Bounds

    @staticmethod
    def of(constraints: Sequence[Constraint]) -> "Variables":
        """Number the blocks, variables and cells of these constraints."""
        n_blocks = [len(constraint.user_groups) + 1 for constraint in constraints]
        blocks = [
            constraint
            for constraint, n in zip(constraints, n_blocks, strict=True)
            for _ in range(n)
        ]
        block_offsets = start_offsets(
            np.array([len(constraint.labels.names) for constraint in blocks])
        )
        sizes = _joined([constraint.labels.sizes for constraint in blocks], np.int64)
        cell_offsets = start_offsets(sizes)
        variables = [
            first + constraint.labels.table[constraint.labels.table >= 0]
            for first, constraint in zip(block_offsets, blocks, strict=False)
        ]
        return Variables(
            constraints,
            start_offsets(np.array(n_blocks)),
            block_offsets,
            entry_rows(block_offsets),
            start_offsets(np.array([len(constraint.labels.table) for constraint in blocks])),
            cell_offsets,
            entry_rows(cell_offsets),
            _joined(variables, np.int32),
            np.repeat(_joined([constraint.amounts for constraint in blocks], np.float64), sizes),
            Bounds(
                _joined(
                    [_by_block(constraint, constraint.low, 0) for constraint in constraints],
                    np.float64,
                ),
                _joined(
                    [_by_block(constraint, constraint.high, 1) for constraint in constraints],
                    np.float64,
                ),
            ),
        )

    def __len__(self) -> int:
        return len(self.block_of_variable)

    def by_variable(self, by_constraint: Sequence[float] | Array) -> Array:
        """Repeat a value for each constraint into one for each variable."""
        return np.repeat(by_constraint, np.diff(self.block_offsets[self.first_block]))

    @property
    def on_entries(self) -> Array:
        """Whether each variable belongs to an entry of `fairness`."""
        is_entry = [not one.auxiliary and one.measure != "calibration" for one in self.constraints]
        return self.by_variable(is_entry).astype(bool)

    def place(self, variable: int) -> tuple[Constraint, int, int]:
        """Return a variable's constraint, its group of users and its label."""
        block = self.block_of_variable[variable]
        number = np.searchsorted(self.first_block, block, "right") - 1
        label = variable - self.block_offsets[block]
        return self.constraints[number], int(block - self.first_block[number]), int(label)

    def variable_blocks(self, users: Array) -> Array:
        """Return a users x constraints array of the blocks that the users' lists count in."""
        blocks = np.empty((len(users), len(self.constraints)), np.int32)
        for number, constraint in enumerate(self.constraints):
            blocks[:, number] = self.first_block[number] + constraint.group_codes(users)
        return blocks

    def counts(self, tally: Array) -> Array:
        """Turn a tally of items by cell into each variable's count."""
        counts = np.zeros(len(self))
        _add_terms(tally, self.term_cells, self.term_amounts, self.term_variables, counts)
        return counts

    def totals(self, values: Array) -> Array:
        """Return for each variable the sum of these values over its block."""
        totals = np.empty(len(self))
        _sum_blocks(self.block_offsets, values, totals)
        return totals

    def penalties(self, duals: Array, bounds: Bounds) -> Array:
        """Return the penalty of an item in each cell."""
        net, penalties = np.empty(len(self)), np.zeros(len(self.cell_offsets) - 1)
        _net_duals(self.block_offsets, duals, bounds, net)
        _add_terms(net, self.term_variables, self.term_amounts, self.term_cells, penalties)
        return penalties


@Kernel
def _add_terms(values: Array, sources: Array, amounts: Array, targets: Array, sums: Array) -> None:
    for term in range(len(amounts)):
        sums[targets[term]] += values[sources[term]] * amounts[term]


@Kernel
def _sum_blocks(offsets: Array, values: Array, totals: Array) -> None:
    for block in range(len(offsets) - 1):
        own = slice(offsets[block], offsets[block + 1])
        totals[own] = values[own].sum()


@Kernel
def _net_duals(offsets: Array, duals: Array, bounds: Bounds, net: Array) -> None:
    """Find each label's penalty. A label also adds to the total that its block's shares are of."""
    for block in range(len(offsets) - 1):
        start, stop, allowed = offsets[block], offsets[block + 1], 0.0
        for at in range(start, stop):
            allowed += duals[at] * (bounds.high[at] if duals[at] > 0 else bounds.low[at])
        for at in range(start, stop):
            net[at] = duals[at] - allowed


def _by_block(constraint: Constraint, values: Array, uncovered: float) -> Array:
    """Lay out a value for each label in each group of users, and then one for the other users."""
    by_block = np.full((len(constraint.user_groups) + 1, values.shape[-1]), uncovered, np.float64)
    by_block[:-1] = values
    return by_block.ravel()


def _joined(parts: list[Array], dtype: type) -> Array:
    return np.concatenate([[], *parts]).astype(dtype)
