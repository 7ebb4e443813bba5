"""PF swaps items until each group of providers has its target share of visibility and exposure.

It comes from Gómez, Boratto and Salamó (2022), "Provider fairness across continents in
collaborative recommender systems".
"""

from dataclasses import dataclass, replace

import numpy as np

from moregin.components import Context, Reranker, Reranking
from moregin.core.types import Lists
from moregin.rerank.balance import balance_exposure, balance_visibility
from moregin.rerank.scores import without_masked


@dataclass(frozen=True)
class Settings:
    """The settings of PF.

    Attributes:
        exposure: If true, the lists are also reordered to balance the groups' exposure.
        previous_row: If true, each item is taken to have the groups of the item before it in id
            order, while the targets stay. That is a fault, which serves only to replay a run.
    """

    exposure: bool = True
    previous_row: bool = False


def rerank(candidates: Lists, context: Context, settings: Settings) -> Reranking:
    """Balance the groups' visibility, and then their exposure, by the cheapest swaps."""
    candidates = without_masked(candidates, context.k)
    targets = context.targets
    if settings.previous_row:
        misread = replace(targets.groups, of_item=np.roll(targets.groups.of_item, 1))
        targets = replace(targets, groups=misread)
    positions = balance_visibility(candidates, targets, context.k)
    if settings.exposure:
        items, scores = candidates.items[positions], candidates.scores[positions]
        positions = balance_exposure(positions, items, scores, targets)
    aim = context.targets.on_groups
    aims = [aim, aim.by_exposure()] if settings.exposure else [aim]
    return Reranking(candidates.pick(positions), aims=aims)


PF = Reranker(rerank, settings=Settings, needs=["groups"])
