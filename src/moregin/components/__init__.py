"""A component is a model, a re-ranker or a metric: code, typed settings and a few declared facts.

`kinds` defines the three, `builtin` names those that moregin ships, `loading` finds one by its
address, and `running` calls it and checks what it returns.
"""

from moregin.components.kinds import (
    Context,
    ElliotModel,
    Metric,
    Model,
    Reranker,
    Reranking,
    declare,
)
from moregin.core.bounds import Between

__all__ = [
    "Between",
    "Context",
    "ElliotModel",
    "Metric",
    "Model",
    "Reranker",
    "Reranking",
    "declare",
]
