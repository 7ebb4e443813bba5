"""OR: the model's own first k."""

from dataclasses import dataclass

from moregin.core import Lists
from moregin.rerank.result import Reranking
from moregin.targets import Targets


@dataclass(frozen=True)
class Settings:
    pass


def rerank(candidates: Lists, targets: Targets, k: int, settings: Settings) -> Reranking:
    return Reranking(candidates.head(k))
