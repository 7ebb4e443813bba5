"""Each user's list, chosen alone, given a penalty for each item.

The greedy choice takes the largest marginal gain at each step, and of equal ones the earlier
candidate. Miscalibration is convex in each category's count, so the list is optimal if no item has
several categories, exposure is free and `keep` does not bind. Otherwise it is an approximation.
"""

from dataclasses import dataclass

import numpy as np

from moregin.core.compiled import Kernel
from moregin.core.types import Array
from moregin.rerank.joint.deficits import add_to_deficits, deficit_fall, start_deficits
from moregin.rerank.joint.problem import Priced

KEEP_BISECTIONS = 7
LOWEST = -1e300  # Below every gain, but above that of an empty bucket.
ROUNDING = 1e-12  # Sums of the same scores in another order may differ by this much.

# A user's buckets have these rows of scratch space. An item's gain is its scaled score, less
# FLAT_PENALTY, less RANKED_PENALTY times the exposure of its rank, plus its effect on calibration.
FLAT_PENALTY, RANKED_PENALTY, HEAD, HEAD_VALUE, GAIN = range(5)
# A list's ranks have these. A list is in descending order of PRIORITY.
PRIORITY, THRESHOLD, BUCKET = range(3)


@dataclass(frozen=True)
class Choice:
    """The chosen lists, and what they achieve.

    Attributes:
        tally: The count of their items by cell, each with its weight in that cell's constraint.
        penalised: Their summed objective less the penalties, or a bound on any lists'.
        keep_duals: The users' dual variables for `keep`.
    """

    slots: Array
    tally: Array
    penalised: float
    keep_duals: Array


def choose(priced: Priced, bounding: bool = False) -> Choice:
    """Choose each user's list to maximise the objective minus the penalties.

    With `bounding`, if no item has several categories, the result's `penalised` is an upper bound
    on that of any lists.
    """
    items, users, buckets, objective, _, penalties = priced
    k, offsets = len(objective.rank_weights), buckets.user_offsets
    slots, tally = np.full((len(users.lengths), k), -1, np.int32), np.zeros(len(penalties))
    scratch = (
        np.empty((5, (offsets[1:] - offsets[:-1]).max())),
        np.zeros((3, k)),
        np.zeros(items.n_categories),
    )
    keep_duals = np.zeros(len(slots))
    penalised = _choose(priced, bounding, scratch, slots, tally, keep_duals)
    return Choice(slots, tally, penalised, keep_duals)


@Kernel
def _choose(
    priced: Priced,
    bounding: bool,
    scratch: tuple[Array, Array, Array],
    slots: Array,
    tally: Array,
    keep_duals: Array,
) -> float:
    """Fill `slots`, `tally` and `keep_duals`, and return the penalised objective."""
    items, users, buckets, objective, first_cell, penalties = priced
    by_bucket, by_rank, _ = scratch
    total, k, ranked = 0.0, slots.shape[1], items.by_exposure.any()
    # There every list counts the same, so an item of a short list counts more.
    on_categories = len(items.by_exposure) - 1 if items.n_categories else -1
    for user in range(len(slots)):
        first, length = buckets.user_offsets[user], users.lengths[user]
        n_buckets = buckets.user_offsets[user + 1] - first
        counted = max(users.quotas[user, 0], 1)
        by_bucket[FLAT_PENALTY, :n_buckets], by_bucket[RANKED_PENALTY, :n_buckets] = 0, 0
        for constraint in range(len(items.by_exposure)):
            row = RANKED_PENALTY if items.by_exposure[constraint] else FLAT_PENALTY
            cells = first_cell[users.blocks[user, constraint]]
            amount = k / counted if constraint == on_categories else 1.0
            for bucket in range(n_buckets):
                combination = items.combinations[buckets.kinds[first + bucket], constraint]
                by_bucket[row, bucket] += amount * penalties[cells + combination]

        # `keep` has a dual variable for each user, which blends the gain with the bare score.
        floor = objective.keep * users.top_scores[user] - ROUNDING
        low, high, blend, least = 0.0, 1.0, 0.0, np.inf
        for step in range(KEEP_BISECTIONS + 2):
            score, worth = _fill(user, priced, scratch, blend, False)
            if blend < 1:
                if bounding and ranked:
                    other_score, worth = _fill(user, priced, scratch, blend, True)
                    worth += blend / (1 - blend) * (other_score - score)
                least = min(least, worth + blend / (1 - blend) * (score - floor))
                keep_duals[user] = blend / (1 - blend)
            low, high = (low, blend) if score >= floor else (blend, high)
            if high == 0 or (step >= KEEP_BISECTIONS and score >= floor):
                break
            blend = (low + high) / 2 if step < KEEP_BISECTIONS else high
        total += least

        for rank in range(length):
            slots[user, rank] = bucket = first + int(by_rank[BUCKET, rank])
            for constraint in range(len(items.by_exposure)):
                cell = first_cell[users.blocks[user, constraint]]
                cell += items.combinations[buckets.kinds[bucket], constraint]
                if items.by_exposure[constraint]:
                    tally[cell] += objective.rank_weights[rank]
                else:
                    tally[cell] += k / counted if constraint == on_categories else 1.0
    return total


@Kernel
def _fill(
    user: int, priced: Priced, scratch: tuple[Array, Array, Array], blend: float, relaxed: bool
) -> tuple[float, float]:
    """Make one list greedily, and return its summed score and its penalised objective.

    With exposure, an item that enters above others moves them down. If `relaxed`, that is instead
    charged at fixed thresholds, which come from the last list made. Each item's gain then depends
    on calibration alone, and the result bounds any list's from above.
    """
    items, users, buckets, objective, _, _ = priced
    by_bucket, by_rank, deficits = scratch
    first, length, weights = buckets.user_offsets[user], users.lengths[user], objective.rank_weights
    n_buckets, ranked = buckets.user_offsets[user + 1] - first, items.by_exposure.any()
    counted, room = users.quotas[user, 0], (users.quotas[user, 0], users.quotas[user, 1])
    start_deficits(user, users, deficits)
    for bucket in range(n_buckets):
        by_bucket[HEAD, bucket] = buckets.starts[first + bucket]
        by_bucket[HEAD_VALUE, bucket] = buckets.values[buckets.starts[first + bucket]]
        by_bucket[GAIN, bucket] = np.inf
    score, worth, shift = 0.0, -objective.weight * (1 if counted else 2), 0.0
    if ranked:
        # Priorities are shifted to be positive, so that gains only fall as the list grows.
        for bucket in range(n_buckets):
            shift = max(shift, by_bucket[RANKED_PENALTY, bucket])
        worth -= shift * weights[:length].sum()
    for rank in range(length - 1 if relaxed else 0):
        by_rank[THRESHOLD, rank] = (by_rank[PRIORITY, rank] + by_rank[PRIORITY, rank + 1]) / 2
        worth += (weights[rank] - weights[rank + 1]) * (rank + 1) * by_rank[THRESHOLD, rank]

    thresholds = by_rank[THRESHOLD if relaxed else PRIORITY]
    calibration = objective.weight / max(counted, 1)
    for slot in range(length):
        chosen, best_gain, best_worth, best_priority = 0, LOWEST, 0.0, 0.0
        for bucket in range(n_buckets):
            # Gains only fall as a list grows, so an old gain that cannot win needs no update.
            if by_bucket[GAIN, bucket] < best_gain:
                continue
            kind, value = buckets.kinds[first + bucket], by_bucket[HEAD_VALUE, bucket]
            if not room[items.uncategorised[kind]]:
                by_bucket[GAIN, bucket] = -np.inf
                continue
            reduction = deficit_fall(kind, items, deficits)
            gain, priority = value - by_bucket[FLAT_PENALTY, bucket] + calibration * reduction, 0.0
            if ranked:
                above = length - 1 if relaxed else slot
                priority = (
                    objective.order_weight * value - by_bucket[RANKED_PENALTY, bucket] + shift
                )
                gain += weights[above] * priority - objective.order_weight * value
                for rank in range(above):
                    gain += (weights[rank] - weights[rank + 1]) * max(
                        priority - thresholds[rank], 0
                    )
            by_bucket[GAIN, bucket] = blended = blend * value + (1 - blend) * gain
            if blended == best_gain:
                entry, other = int(by_bucket[HEAD, bucket]), int(by_bucket[HEAD, chosen])
                wins = buckets.positions[entry] < buckets.positions[other]
            else:
                wins = blended > best_gain
            if wins:
                chosen, best_gain, best_worth, best_priority = bucket, blended, gain, priority

        score, worth = score + by_bucket[HEAD_VALUE, chosen], worth + best_worth
        head, kind = int(by_bucket[HEAD, chosen]) + 1, buckets.kinds[first + chosen]
        by_bucket[HEAD, chosen] = head
        room = room[0] - 1 + items.uncategorised[kind], room[1] - items.uncategorised[kind]
        if head < buckets.stops[first + chosen]:
            by_bucket[HEAD_VALUE, chosen] = buckets.values[head]
        else:
            by_bucket[GAIN, chosen] = -np.inf
        add_to_deficits(kind, -1.0, items, deficits)
        if not relaxed:
            rank = slot
            while rank and by_rank[PRIORITY, rank - 1] < best_priority:
                by_rank[PRIORITY, rank] = by_rank[PRIORITY, rank - 1]
                by_rank[BUCKET, rank] = by_rank[BUCKET, rank - 1]
                rank -= 1
            by_rank[PRIORITY, rank], by_rank[BUCKET, rank] = best_priority, chosen
    deficits[:] = 0
    return score, worth
