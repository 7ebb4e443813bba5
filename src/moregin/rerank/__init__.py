"""Re-rankers. A new one is one file and one line in `RERANKERS`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from moregin.core import Lists
from moregin.rerank import buckets, calibrated, joint, original, provider_fair
from moregin.rerank.result import Reranking
from moregin.targets import Targets


@dataclass(frozen=True)
class Reranker:
    settings: type[Any]
    rerank: Callable[[Lists, Targets, int, Any], Reranking]  # candidates, targets, k, settings


RERANKERS = {
    "OR": Reranker(original.Settings, original.rerank),
    "CL": Reranker(calibrated.Settings, calibrated.rerank),
    "PF": Reranker(provider_fair.Settings, provider_fair.rerank),
    "MOReGIn": Reranker(buckets.Settings, buckets.rerank),
    "Joint": Reranker(joint.Settings, joint.rerank),
}
