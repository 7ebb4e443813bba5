"""CL: calibrated recommendations (Steck 2018). Lists stay in pick order."""

from dataclasses import dataclass

import numpy as np

from moregin.compiled import Kernel
from moregin.core import Array, Lists
from moregin.rerank.result import Reranking
from moregin.rerank.shelves import Shelves
from moregin.settings import number
from moregin.targets import Targets

SMOOTHING = 0.01  # Steck's alpha, which keeps the divergence finite


@dataclass(frozen=True)
class Settings:
    weight: float = number(0.99, 0, 1)  # Steck's lambda


def rerank(candidates: Lists, targets: Targets, k: int, settings: Settings) -> Reranking:
    categories = targets.categories
    shelves = Shelves.of(candidates, categories.of_item, k)
    picks = np.full((candidates.n_users, k), -1)
    _pick(
        shelves.of_user,
        shelves.starts,
        shelves.starts[:-1].copy(),
        shelves.positions,
        candidates.scores[shelves.positions] * np.float64(1 - settings.weight),
        categories.of_item[shelves.items],
        categories.table,
        1 / categories.sizes,
        targets.user_shares,
        np.zeros_like(targets.user_shares),
        settings.weight,
        picks,
    )
    return Reranking(candidates.pick(picks))


@Kernel
def _pick(
    of_user: Array,
    starts: Array,
    heads: Array,
    positions: Array,
    values: Array,
    combination_of_shelf: Array,
    categories_of: Array,
    amount_of: Array,
    wanted: Array,
    held: Array,
    weight: float,
    picks: Array,
) -> None:
    for user in range(len(picks)):
        for slot in range(picks.shape[1]):
            best, best_gain, scale = -1, -np.inf, (1 - SMOOTHING) / (slot + 1)
            for shelf in range(of_user[user], of_user[user + 1]):
                if heads[shelf] == starts[shelf + 1]:
                    continue
                # Between items, the divergence differs only in the terms of their own categories.
                combination, closer = combination_of_shelf[shelf], 0.0
                for column in range(categories_of.shape[1]):
                    category = categories_of[combination, column]
                    if category < 0:
                        break
                    if wanted[user, category] > 0:
                        share = wanted[user, category]
                        without = scale * held[user, category] + SMOOTHING * share
                        closer += share * np.log(1 + scale * amount_of[combination] / without)
                gain = values[heads[shelf]] + weight * closer
                if gain > best_gain or (
                    gain == best_gain and positions[heads[shelf]] < positions[heads[best]]
                ):
                    best, best_gain = shelf, gain
            if best < 0:
                break
            picks[user, slot] = positions[heads[best]]
            heads[best] += 1
            combination = combination_of_shelf[best]
            for column in range(categories_of.shape[1]):
                if categories_of[combination, column] >= 0:
                    held[user, categories_of[combination, column]] += amount_of[combination]
