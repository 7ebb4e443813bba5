"""PF: provider fairness across continents (Gómez, Boratto and Salamó 2022), run to its end."""

from dataclasses import dataclass

from moregin.core import Lists
from moregin.rerank.balance import balance_exposure, balance_visibility
from moregin.rerank.result import Reranking
from moregin.settings import choice
from moregin.targets import Targets


@dataclass(frozen=True)
class Settings:
    exposure: bool = choice(True, False)


def rerank(candidates: Lists, targets: Targets, k: int, settings: Settings) -> Reranking:
    positions = balance_visibility(candidates, targets, k)
    if settings.exposure:
        items, scores = candidates.items[positions], candidates.scores[positions]
        positions = balance_exposure(positions, items, scores, targets)
    return Reranking(candidates.pick(positions))
