"""Swaps in all users' lists, cheapest first, through a lazy priority queue."""

import heapq
import itertools
import math
from collections.abc import Callable

# A swap is its cost and the two indices to exchange. An infinite cost means that there is none.
Swap = tuple[float, int, int]

FULL_PASSES = 3
BATCH_SIZE = 128


def swap_cheapest_first(
    n_users: int,
    best_swap: Callable[[int], Swap],
    apply_swap: Callable[[int, int, int], None],
    finished: Callable[[], bool] = lambda: False,
    cost_tolerance: float = 0,
) -> None:
    """Apply swaps in order of cost, until no user has a useful one or `finished()` is true.

    A swap changes which swaps are useful to every user, but recomputing all costs after each would
    take quadratic time. So only the cost of the user at the front of the queue is recomputed. The
    last disparities can take hundreds of passes of a few swaps each, so after `FULL_PASSES` passes
    over all users, the queue holds only `BATCH_SIZE` users at a time.

    Args:
        n_users: The users are numbered from 0 to `n_users - 1`.
        best_swap: Returns a user's cheapest useful swap, given the swaps made so far.
        apply_swap: Makes a swap, given the user and the swap's two indices.
        finished: Called at the start and after each swap, and ends the work early.
        cost_tolerance: A user goes back into the queue only if their cost has risen by more than
            this fraction. Where every swap changes every cost a little, tied users would otherwise
            all go back each time.
    """
    all_users = range(n_users)
    batches = itertools.cycle(
        all_users[start : start + BATCH_SIZE] for start in all_users[::BATCH_SIZE]
    )
    checked_since_swap, done = 0, finished()
    for users in itertools.chain([all_users] * FULL_PASSES, batches):
        if done or checked_since_swap >= n_users:
            return
        checked_since_swap += len(users)
        queue = [(-math.inf, user) for user in users]
        while queue and not done:
            queued_cost, user = queue[0]
            cost, first, second = best_swap(user)
            if cost == math.inf:
                heapq.heappop(queue)
            elif cost > queued_cost:
                heapq.heapreplace(queue, (cost + cost_tolerance * abs(cost), user))
            else:
                apply_swap(user, first, second)
                checked_since_swap, done = 0, finished()
                heapq.heapreplace(queue, (-math.inf, user))
