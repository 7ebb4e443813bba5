"""These re-rankers follow docs/rivals.md in slow, plain Python, and share no code with ours.

Each takes every user's candidates as (item, score), and every item's labels as a set.
"""

import math
from collections import Counter
from fractions import Fraction
from itertools import accumulate, product
from statistics import fmean as mean


def scaled(own):
    top, bottom = own[0][1], own[-1][1]
    return {item: (score - bottom) / (top - bottom) if top > bottom else 0 for item, score in own}


def around_unlabelled(chosen, first, labels):
    """Replace each labelled item of the first k with the next chosen one."""
    chosen = iter(chosen)
    return [next(chosen) if labels[item] else item for item, _ in first]


def projected(values, radius):
    """Return the nearest values whose negative ones sum to -radius or more, by bisection."""
    low, high = 0, max(0, -min(values))
    if sum(min(value, 0) for value in values) >= -radius:
        return values
    for _ in range(80):
        middle = (low + high) / 2
        enough = sum(min(value + middle, 0) for value in values) >= -radius
        low, high = (low, middle) if enough else (middle, high)
    return [min(value + high, 0) if value < 0 else value for value in values]


def pmmf(candidates, labels, shares, rank_weights, lr, momentum, weight, slack):
    k, providers = len(rank_weights), range(len(shares))

    def counts(lists):
        found = Counter()
        for own in lists:
            for item, amount in zip(own, rank_weights, strict=False):
                found.update(dict.fromkeys(labels[item], amount))
        return found

    lists = [[item for item, _ in own[:k]] for own in candidates]
    users = [user for user, own in enumerate(candidates) if own]
    duals, direction = [0] * len(shares), [0] * len(shares)
    for served, user in enumerate(users):
        total, used = counts(lists).total(), counts(lists[:user])
        left = [(1 + slack) * shares[p] * total - used[p] for p in providers]
        scores, chosen = scaled(candidates[user]), [one for one in lists[user] if not labels[one]]
        while len(chosen) < len(lists[user]):
            so_far = counts([[item for item in scores if item in chosen]])
            spent = {p for p in providers if left[p] - so_far[p] <= 1e-9}
            costs = {
                item: (len(labels[item] & spent), sum(duals[p] for p in labels[item]) - score)
                for item, score in scores.items()
                if labels[item] and item not in chosen
            }
            chosen.append(min(costs, key=costs.get))
        lists[user] = [item for item in scores if item in chosen]
        for p in providers:
            gradient = (left[p] / (len(users) - served) - counts([lists[user]])[p]) / k
            direction[p] = momentum * direction[p] + (1 - momentum) * gradient
            duals[p] -= lr / math.sqrt(len(users)) * direction[p] / shares[p] ** 2
        products = projected([shares[p] * duals[p] for p in providers], weight / k / (1 + slack))
        duals = [products[p] / shares[p] for p in providers]
    return lists


def binomial_cdf(count, length, p):
    return sum(math.comb(length, n) * p**n * (1 - p) ** (length - n) for n in range(count + 1))


def fair_minimums(k, p, alpha, adjust):
    """Try every level, in exact fractions, on every possible ranking."""
    p, alpha = Fraction(str(p)), Fraction(str(alpha))

    def minimums(level):
        return tuple(
            next(count for count in range(length + 1) if binomial_cdf(count, length, p) > level)
            for length in range(1, k + 1)
        )

    def rejected(table):
        return sum(
            p ** sum(ranking) * (1 - p) ** (k - sum(ranking))
            for ranking in product([0, 1], repeat=k)
            if any(count < least for count, least in zip(accumulate(ranking), table, strict=True))
        )

    if not adjust:
        return list(minimums(alpha))
    levels = {binomial_cdf(count, length, p) for length in range(k + 1) for count in range(length)}
    tables = {minimums(level) for level in {0, *levels} if level < 1}
    return list(max((table for table in tables if rejected(table) <= alpha), key=sum))


def fair(candidates, labels, protected, minimums):
    lists = []
    for own in candidates:
        left, chosen = [item for item, _ in own if labels[item]], []
        for least in minimums[: len(left)]:
            due = sum(bool(labels[item] & protected) for item in chosen) < least
            chosen.append(
                next((item for item in left if due and labels[item] & protected), left[0])
            )
            left.remove(chosen[-1])
        lists.append(around_unlabelled(chosen, own[: len(minimums)], labels))
    return lists


def xquad(candidates, classes, rated, k, weight, variant):
    histories = [[item for item in own if classes[item]] for own in rated]

    def interest(own, history):
        if not history:
            return mean(interest(own, other) for other in histories if other)
        return mean((own in classes[item]) / len(classes[item]) for item in history)

    def gain(item, score, history, chosen):
        bonus = 0
        for own in classes[item]:
            covers = [own in classes[other] for other in chosen]
            ratio = sum(covers) / max(len(chosen), 1)
            uncovered = {
                "binary": math.prod(1 - one for one in covers),
                "smooth": 1 - ratio,
                "product": math.prod(1 - ratio for _ in chosen),
            }
            bonus += interest(own, history) * uncovered[variant]
        return round((1 - weight) * score + weight * bonus, 11)

    lists = []
    for own, history in zip(candidates, histories, strict=True):
        left, chosen = {item: scaled(own)[item] for item, _ in own if classes[item]}, []
        while left and len(chosen) < k:
            gains = {item: gain(item, score, history, chosen) for item, score in left.items()}
            chosen.append(max(gains, key=gains.get))
            del left[chosen[-1]]
        lists.append(around_unlabelled(chosen, own[:k], classes))
    return lists
