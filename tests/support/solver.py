"""Joint's problem as docs/method.md states it, recounted in plain Python and solved exactly."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp


@dataclass
class Share:
    """One bounded share: of `label` among the `labels` of each item, in the lists of `users`."""

    label: str
    labels: list
    users: list
    low: float
    high: float
    by_exposure: bool = False

    def parts(self, user, item, rank):
        """Return what one listed item adds to the label's count, and to the count of all labels."""
        weight = (user in self.users) / (math.log2(rank + 2) if self.by_exposure else 1)
        return weight * (self.label in self.labels[item]), weight * len(self.labels[item])

    def disparity(self, rows):
        listed = [
            (user, item, rank) for user, own in enumerate(rows) for rank, item in enumerate(own)
        ]
        count, total = np.sum([self.parts(*place) for place in listed], axis=0)
        return count / total - min(max(count / total, self.low), self.high)


def scaled(own):
    low, high = own[-1][1], own[0][1]
    return {item: (score - low) / ((high - low) or 1) for item, score in own}


def group_shares(case, by_exposure=False):
    """Return the default entry's shares."""
    return [
        Share(group, case.groups, list(case.users), share, share, by_exposure)
        for group, share in enumerate(case.R)
    ]


def recount(case, rows, weight):
    """Return the objective, and the disparities of the categories."""
    categories = sorted({category for own in case.categories for category in own})
    listed = [user for user in case.users if rows[user]]
    gaps = np.array(
        [
            [float(case.category_shares(rows[u])[g] - case.P[u][g]) for g in categories]
            for u in listed
        ]
    )
    score = sum(scaled(case.candidates[user])[item] for user in listed for item in rows[user])
    return score - weight * np.abs(gaps).sum(), gaps.mean(axis=0)


def optimum(case, k, weight, shares, slacks, category_slack, keep=0, counted=None):
    """Solve the problem as an integer program, and return None if it is infeasible.

    There is a 0/1 variable for each candidate (and rank, if exposure counts), and a distance for
    each user and category. Each share may lie its slack beyond its bounds. `counted` gives the
    number of items with a category in each user's list, where some have none.
    """
    listed = [user for user in case.users if case.candidates[user]]
    length = {user: min(k, len(case.candidates[user])) for user in listed}
    ranked = any(share.by_exposure for share in shares)
    picks = [
        (user, item, rank, value)
        for user in listed
        for item, value in scaled(case.candidates[user]).items()
        for rank in range(length[user] if ranked else 1)
    ]
    users, items, ranks, values = map(np.array, zip(*picks, strict=True))
    categories = sorted({category for own in case.categories for category in own})
    cells = [(user, category) for user in listed for category in categories]
    counted = counted or length
    parts = {
        g: np.array([(g in own) / max(len(own), 1) for own in case.categories])[items]
        for g in categories
    }
    found = np.array([(users == user) * parts[g] / counted[user] for user, g in cells])
    wanted = np.array([float(case.P[user][g]) for user, g in cells])
    mean = np.array([[g == category for _, g in cells] for category in categories]) / len(listed)

    def on_picks(matrix, low, high):
        return LinearConstraint(np.hstack([matrix, np.zeros((len(matrix), len(cells)))]), low, high)

    constraints = [
        on_picks(mean @ found, mean @ wanted - category_slack, mean @ wanted + category_slack),
        LinearConstraint(np.hstack([found, -np.eye(len(cells))]), -np.inf, wanted),
        LinearConstraint(np.hstack([found, np.eye(len(cells))]), wanted, np.inf),
    ]
    for user in listed:
        own, top = users == user, sum(list(scaled(case.candidates[user]).values())[:k])
        constraints.append(on_picks([own], length[user], length[user]))
        constraints.append(
            on_picks([own * sum(parts.values()).round()], counted[user], counted[user])
        )
        constraints.append(on_picks([own * values], keep * top - 1e-9, np.inf))
        if ranked:
            constraints.append(on_picks([own & (ranks == r) for r in range(length[user])], 1, 1))
            constraints.append(on_picks([own & (items == i) for i in set(items[own])], 0, 1))
    for share, slack in zip(shares, np.broadcast_to(slacks, len(shares)), strict=True):
        count, total = np.array([share.parts(*pick[:3]) for pick in picks]).T
        constraints.append(on_picks([count - (share.high + slack) * total], -np.inf, 0))
        constraints.append(on_picks([count - (share.low - slack) * total], 0, np.inf))
    solved = milp(
        [*-values, *[weight] * len(cells)],
        constraints=constraints,
        integrality=[1] * len(picks) + [0] * len(cells),
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 1e-4 if ranked else 1e-7},
    )
    return -solved.fun if solved.success else None
