"""How many items with a category, and how many without, each list may have.

A list's category shares are taken over its items that have a category. Fixing their number keeps
the shares linear, and leaves calibration no way to gain by changing it.
"""

import numpy as np

from moregin.core.types import Array, entry_rows
from moregin.rerank.joint.problem import Buckets, Items, Users


def open_quotas(items: Items, users: Users, buckets: Buckets, keep: float) -> Array:
    """Return quotas that only ask for one item with a category, without which a list has no shares.

    Even that is waived for a list of one item, and where it might break `keep`.
    """
    owners, lengths = entry_rows(buckets.user_offsets), users.lengths
    categorised, best = items.uncategorised[buckets.kinds] == 0, np.full(len(lengths), -1.0)
    np.maximum.at(best, owners[categorised], buckets.values[buckets.starts[categorised]])
    # That item would at worst displace one of the mean score.
    loss = users.top_scores / lengths - best
    asked = (best >= 0) & (lengths > 1) & (loss <= (1 - keep) * users.top_scores)
    return np.column_stack([lengths, lengths - asked])


def filled_quotas(items: Items, buckets: Buckets, slots: Array) -> Array:
    """Return the quotas that these lists fill exactly."""
    sides = items.uncategorised[buckets.kinds[slots]]
    return np.column_stack([((sides == side) & (slots >= 0)).sum(axis=1) for side in (0, 1)])
