"""What is kept of one model's lists at one seed, for the tables and the report."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np

from moregin.core import Array, Dataset, Lists
from moregin.metrics.accuracy import ndcg_of_random_lists, ndcgs
from moregin.metrics.evaluation import PER_USER_METRICS, Evaluation

log = logging.getLogger(__name__)


def summary(evaluation: Evaluation) -> dict[str, Any]:
    return {
        "metrics": evaluation.metrics,
        "group_gaps": evaluation.group_gaps.tolist(),
        "category_gaps": evaluation.category_gaps.tolist(),
    }


def per_user_columns(dataset: Dataset, evaluations: Mapping[str, Evaluation]) -> dict[str, Array]:
    """A row for each re-ranker and user."""
    return {
        "reranker": np.repeat(np.array(list(evaluations), dtype=object), len(dataset.user_ids)),
        "user": np.tile(np.array(dataset.user_ids, dtype=object), len(evaluations)),
        **{
            name: np.concatenate([evaluation.per_user[name] for evaluation in evaluations.values()])
            for name in PER_USER_METRICS
        },
    }


def warn_if_no_better_than_random(dataset: Dataset, candidates: Lists, k: int) -> None:
    """Unless the model's first k beat random lists by two standard errors."""
    own, chance = ndcgs(dataset.test, candidates.head(k), k)[1], ndcg_of_random_lists(dataset, k)
    own, chance = own[~np.isnan(own)], chance[~np.isnan(own)]
    if len(own) and (own - chance).mean() <= 2 * (own - chance).std() / len(own) ** 0.5:
        log.warning(
            f"The model ranks no better than chance: its nDCG is {own.mean():.4f}, and that of "
            f"random lists {chance.mean():.4f}."
        )
