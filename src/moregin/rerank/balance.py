"""Swaps from over-represented groups to under-represented ones, for visibility and exposure."""

import numpy as np

from moregin.compiled import Kernel
from moregin.core import Array, Lists, discounts
from moregin.rerank.queue import Offer, swap_cheapest_first
from moregin.rerank.result import in_score_order
from moregin.rerank.shelves import Shelves
from moregin.targets import Targets

NOISE = 1e-10  # of a share

# A ledger is one array, which is cheap to hand to a kernel. Its rows, over the groups:
COUNT, TARGET, GAP = range(3)


def balance_visibility(candidates: Lists, targets: Targets, k: int) -> Array:
    """Positions of the lists, in score order, after swapping listed items for unlisted ones."""
    groups = targets.groups
    shelves = Shelves.of(candidates, groups.of_item, k)
    set_of_shelf, scores = groups.of_item[shelves.items], candidates.scores[shelves.positions]
    listed = shelves.positions < np.repeat(
        candidates.offsets[:-1] + k, np.diff(shelves.starts[shelves.of_user])
    )
    # What is listed is always the front of a shelf: the entries before its head.
    heads = shelves.starts[:-1] + np.add.reduceat(listed, shelves.starts[:-1], dtype=np.int64)
    ledger, leans = _ledger(targets, groups.tally(candidates.head(k).items))
    stock = shelves.of_user, shelves.starts, heads, set_of_shelf, scores.astype(np.float64)

    def swap(_: int, leaving: int, entering: int) -> None:
        heads[leaving] -= 1
        listed[heads[leaving]], listed[heads[entering]] = False, True
        heads[entering] += 1
        _move(ledger, leans, groups.members, set_of_shelf[leaving], set_of_shelf[entering], 1.0)

    swap_cheapest_first(
        candidates.n_users,
        lambda user: _visibility_offer(user, *stock, ledger, leans, groups.members),
        swap,
    )
    positions = candidates.first_positions(k)
    positions[positions >= 0] = shelves.positions[listed]
    return in_score_order(positions)


def balance_exposure(
    positions: Array, items: Array, scores: Array, targets: Targets, tolerance: float = 0.0
) -> Array:
    """The same lists, reordered. `items` and `scores` are blocks, like `positions`."""
    groups, filled = targets.groups, positions >= 0
    positions, scores, weights = (
        positions.copy(),
        scores.astype(np.float64),
        discounts(positions.shape[1]),
    )
    sets, lengths = groups.of_item[items], filled.sum(axis=1)
    exposure = groups.tally(items[filled], np.broadcast_to(weights, filled.shape)[filled])
    ledger, leans = _ledger(targets, exposure)
    stock = lengths, sets, scores, weights, ledger, leans, groups.members, tolerance

    def swap(user: int, upper: int, lower: int) -> None:
        amount = weights[upper] - weights[lower]
        _move(ledger, leans, groups.members, sets[user, upper], sets[user, lower], amount)
        for block in (positions, sets, scores):
            block[user, upper], block[user, lower] = block[user, lower], block[user, upper]

    # Ever finer swaps would go on for long, so half an item's exposure is near enough.
    near = max(tolerance, 0.5 * weights.mean() / ledger[COUNT].sum())
    swap_cheapest_first(
        len(positions),
        lambda user: _exposure_offer(user, *stock),
        swap,
        finished=lambda: np.abs(ledger[GAP]).max() <= near,
    )
    return positions


def _ledger(targets: Targets, tally: Array) -> tuple[Array, Array]:
    """The ledger, and each set's lean: the sum of its groups' gaps."""
    members = targets.groups.members
    gaps = targets.groups.shares(tally) - targets.group_shares
    return np.array([tally @ members, targets.group_shares, gaps]), members @ gaps


@Kernel
def _move(
    ledger: Array, leans: Array, members: Array, giver: int, taker: int, amount: float
) -> None:
    total = 0.0
    for group in range(members.shape[1]):
        ledger[COUNT, group] += amount * (members[taker, group] - members[giver, group])
        total += ledger[COUNT, group]
    for group in range(members.shape[1]):
        ledger[GAP, group] = ledger[COUNT, group] / total - ledger[TARGET, group]
    for group_set in range(len(leans)):
        leans[group_set] = 0
        for group in range(members.shape[1]):
            leans[group_set] += members[group_set, group] * ledger[GAP, group]


@Kernel
def _lowers_disparity(
    ledger: Array, members: Array, giver: int, taker: int, amount: float, tolerance: float
) -> bool:
    total, change = 0.0, 0.0
    for group in range(members.shape[1]):
        total += ledger[COUNT, group] + amount * (members[taker, group] - members[giver, group])
    for group in range(members.shape[1]):
        count = ledger[COUNT, group] + amount * (members[taker, group] - members[giver, group])
        change += max(abs(count / total - ledger[TARGET, group]), tolerance)
        change -= max(abs(ledger[GAP, group]), tolerance)
    return change < -NOISE


@Kernel
def _visibility_offer(
    user: int,
    of_user: Array,
    starts: Array,
    heads: Array,
    set_of_shelf: Array,
    scores: Array,
    ledger: Array,
    leans: Array,
    members: Array,
) -> Offer:
    best = np.inf, -1, -1
    for leaving in range(of_user[user], of_user[user + 1]):
        giver = set_of_shelf[leaving]
        if heads[leaving] == starts[leaving] or leans[giver] <= NOISE:
            continue
        for entering in range(of_user[user], of_user[user + 1]):
            taker = set_of_shelf[entering]
            if heads[entering] == starts[entering + 1] or leans[taker] >= -NOISE:
                continue
            loss = scores[heads[leaving] - 1] - scores[heads[entering]]
            if loss < best[0] and _lowers_disparity(ledger, members, giver, taker, 1.0, 0.0):
                best = loss, leaving, entering
    return best


@Kernel
def _exposure_offer(
    user: int,
    lengths: Array,
    sets: Array,
    scores: Array,
    weights: Array,
    ledger: Array,
    leans: Array,
    members: Array,
    tolerance: float,
) -> Offer:
    best = np.inf, -1, -1
    for upper in range(lengths[user]):
        giver = sets[user, upper]
        if leans[giver] <= NOISE:
            continue
        for lower in range(upper + 1, lengths[user]):
            taker, loss = sets[user, lower], scores[user, upper] - scores[user, lower]
            if leans[taker] >= -NOISE or loss >= best[0]:
                continue
            amount = weights[upper] - weights[lower]
            if _lowers_disparity(ledger, members, giver, taker, amount, tolerance):
                best = loss, upper, lower
    return best
