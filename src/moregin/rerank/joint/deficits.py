"""Kernels on a list's *deficits*: how many items of each category it lacks."""

from moregin.core.compiled import Kernel
from moregin.core.types import Array
from moregin.rerank.joint.problem import Items, Users


@Kernel
def start_deficits(user: int, users: Users, deficits: Array) -> None:
    """Turn zeros into the deficits of a user's empty list."""
    for cell in range(users.share_starts[user], users.share_stops[user]):
        deficits[users.categories[cell]] = users.shares[cell] * users.quotas[user, 0]


@Kernel
def add_to_deficits(kind: int, sign: float, items: Items, deficits: Array) -> None:
    """Take an item out of the list or, with a sign of -1, put it in."""
    for part in range(items.category_offsets[kind], items.category_offsets[kind + 1]):
        deficits[items.categories[part]] += sign * items.fractions[kind]


@Kernel
def deficit_fall(kind: int, items: Items, deficits: Array) -> float:
    """Return by how many items one more of this kind would lower a list's miscalibration."""
    fall = 0.0
    for part in range(items.category_offsets[kind], items.category_offsets[kind + 1]):
        deficit = deficits[items.categories[part]]
        fall += abs(deficit) - abs(deficit - items.fractions[kind])
    return fall
