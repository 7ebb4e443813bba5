"""OR keeps the model's own first k items, as the baseline for the other re-rankers."""

from moregin.components import Context, Reranker, Reranking
from moregin.core.types import Lists


def rerank(candidates: Lists, context: Context, _: object) -> Reranking:
    """Return each user's first k candidates."""
    return Reranking(candidates.head(context.k))


OR = Reranker(rerank)
