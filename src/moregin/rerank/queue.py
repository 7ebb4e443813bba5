"""Swaps over all users, cheapest first."""

import heapq
import itertools
import math
from collections.abc import Callable

Offer = tuple[float, int, int]  # the cost, infinite if there is no swap; and what to swap

FULL_PASSES = 3
COHORT = 128


def swap_cheapest_first(
    n_users: int,
    offer_of: Callable[[int], Offer],
    swap: Callable[[int, int, int], None],
    finished: Callable[[], bool] = lambda: False,
    slack: float = 0,
) -> None:
    """Users queue by the cost of their cheapest useful swap, until nobody has one.

    A swap changes what is useful to everybody, but asking all users after each would take
    quadratic time. So only the user at the front is asked again, and goes back into the queue
    if their cost has risen by more than the share `slack`; where every swap nudges every cost,
    tied users would otherwise all go back each time. The last gaps can take hundreds of passes
    of a few swaps each; after the first passes, users therefore queue a cohort at a time.
    """
    everybody = range(n_users)
    cohorts = itertools.cycle(everybody[start : start + COHORT] for start in everybody[::COHORT])
    asked_in_vain, done = 0, finished()
    for users in itertools.chain([everybody] * FULL_PASSES, cohorts):
        if done or asked_in_vain >= n_users:
            return
        asked_in_vain += len(users)
        queue = [(-math.inf, user) for user in users]
        while queue and not done:
            promised, user = queue[0]
            cost, one, other = offer_of(user)
            if cost == math.inf:
                heapq.heappop(queue)
            elif cost > promised:
                heapq.heapreplace(queue, (cost + slack * abs(cost), user))
            else:
                swap(user, one, other)
                asked_in_vain, done = 0, finished()
                heapq.heapreplace(queue, (-math.inf, user))
