"""What served lists have added up to, and the dual variables that follow from it.

Dual variables that were learned from some users miss their targets on others. So after every list,
each takes a subgradient step in proportion to that list's excess over its bound. For an exact
target, the excess of all lists so far is then the variable's change divided by the step, and stays
bounded while the lists grow in number.

Requests that cannot meet a bound would thus run up a debt that later users pay in full, with lists
of one label alone. So the *catch-up* ends after a few lists' worth of items, and the rest is forgiven.

Where entries conflict, the later one's variable rises to its limit, and the earlier one's follows
at the cost of its own share. So a limit is only just enough to outweigh the later constraints.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from moregin.core.compiled import Kernel
from moregin.core.types import Array
from moregin.rerank.joint.variables import Bounds, Variables

STEP = 0.2  # A dual variable moves this much when a whole list is in excess.
CATCH_UP_LISTS = 10
FIRST_MARGIN, PINNED_MARGIN = 100, 4


class Limits(NamedTuple):
    """What limits the size of the dual variables.

    Attributes:
        offsets: Constraint c has the variables `offsets[c]:offsets[c + 1]`.
        margins: Each variable may exceed the spread of all later constraints' variables by this.
        pinned: 1 or -1 for a variable that stays at its limit with that sign, and otherwise 0.
    """

    offsets: Array
    margins: Array
    pinned: Array

    @staticmethod
    def of(variables: Variables, beyond_any_swap: float) -> "Limits":
        """Find the limits, given a penalty that exceeds the gain of any swap."""
        is_strict = variables.by_variable([not one.tolerance for one in variables.constraints])
        # No later list could make up for one that breaks a cap of 0 or a floor of 1.
        pinned = (variables.targets.high == 0).astype(int) - (variables.targets.low == 1)
        pinned = np.where(variables.on_entries & is_strict.astype(bool), pinned, 0)
        margins = beyond_any_swap * np.where(pinned, PINNED_MARGIN, 1.0)
        offsets = variables.block_offsets[variables.first_block]
        if variables.on_entries.any():
            # No entry has to follow the first one's variables, so they may grow far.
            stop = offsets[np.searchsorted(offsets, variables.on_entries.argmax(), "right")]
            margins[:stop] = beyond_any_swap * FIRST_MARGIN
        return Limits(offsets, margins, pinned)


@dataclass
class Ledger:
    """The state that changes with every list. Each array has a column for each variable.

    Attributes:
        duals: The present dual variables.
        fitted: The dual variables at the start.
        caught_up: How far each has come back towards 0 since it was farthest.
        served: Three rows: the count in all lists, and the least and the most that their bounds allowed.
    """

    duals: Array
    fitted: Array
    caught_up: Array
    served: Array

    @staticmethod
    def starting_at(duals: Array) -> "Ledger":
        """Return the ledger of no lists."""
        return Ledger(duals.copy(), duals.copy(), np.zeros(len(duals)), np.zeros((3, len(duals))))

    @property
    def is_far_behind(self) -> Array:
        """Whether each variable has run up more than it will catch up."""
        return np.abs(self.duals) - np.abs(self.fitted) > STEP * CATCH_UP_LISTS

    def enter(self, counts: Array, totals: Array, bounds: Bounds, k: int, limits: Limits) -> None:
        """Add one list's counts, and step. `totals` are the counts that its shares are taken of."""
        state = self.duals, self.fitted, self.caught_up, self.served
        _enter(state, counts, totals, bounds, STEP / k, STEP * CATCH_UP_LISTS, limits)


@Kernel
def _enter(
    state: tuple[Array, Array, Array, Array],
    counts: Array,
    totals: Array,
    bounds: Bounds,
    step: float,
    most_catch_up: float,
    limits: Limits,
) -> None:
    duals, fitted, caught_up, served = state
    later = 0.0
    for constraint in range(len(limits.offsets) - 2, -1, -1):
        lowest = highest = 0.0
        for at in range(limits.offsets[constraint], limits.offsets[constraint + 1]):
            least, most = bounds.low[at] * totals[at], bounds.high[at] * totals[at]
            served[0, at] += counts[at]
            served[1, at] += least
            served[2, at] += most
            limit = limits.margins[at] + later
            over = min(max(duals[at] + step * (counts[at] - most), 0), limit)
            dual = over + max(min(duals[at] + step * (counts[at] - least), 0), -limit)
            caught_up[at] = max(caught_up[at] + abs(duals[at]) - abs(dual), 0)
            if caught_up[at] > most_catch_up:
                caught_up[at] = 0
                dual = fitted[at] if 0 < fitted[at] * dual < dual * dual else 0.0
            duals[at] = limits.pinned[at] * limit if limits.pinned[at] else dual
            lowest, highest = min(lowest, duals[at]), max(highest, duals[at])
        later += highest - lowest
