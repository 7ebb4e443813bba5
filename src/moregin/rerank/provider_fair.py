"""PF: provider fairness across continents (Gómez, Boratto and Salamó 2022), run to its end."""

from dataclasses import dataclass, replace

import numpy as np

from moregin.core import Lists
from moregin.rerank.balance import balance_exposure, balance_visibility
from moregin.rerank.result import Reranking
from moregin.settings import choice
from moregin.targets import Targets


@dataclass(frozen=True)
class Settings:
    exposure: bool = choice(True, False)
    previous_row: bool = choice(False, True)


def rerank(candidates: Lists, targets: Targets, k: int, settings: Settings) -> Reranking:
    if settings.previous_row:
        misread = replace(targets.groups, of_item=np.roll(targets.groups.of_item, 1))
        targets = replace(targets, groups=misread)
    positions = balance_visibility(candidates, targets, k)
    if settings.exposure:
        items, scores = candidates.items[positions], candidates.scores[positions]
        positions = balance_exposure(positions, items, scores, targets)
    return Reranking(candidates.pick(positions))
