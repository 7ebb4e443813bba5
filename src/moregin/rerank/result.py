"""What a re-ranker returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from moregin.core import Array, Lists


@dataclass(frozen=True)
class Reranking:
    lists: Lists
    columns: dict[str, Array] = field(default_factory=dict)  # more about each listed item
    facts: dict[str, Any] = field(default_factory=dict)  # about the whole, fit for JSON


def in_score_order(positions: Array) -> Array:
    """Sort each row of a block of candidate positions, keeping the -1s last."""
    return np.sort(positions.astype(np.uint64), axis=1).astype(np.int64)
