"""What is kept of one model's lists at one seed, for the tables and the report."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from moregin.components import Context
from moregin.core.notes import WHOLE, warn
from moregin.core.types import Array, Dataset, Lists
from moregin.metrics.accuracy import NdcgSettings, ndcg, ndcg_of_random_lists, relevant
from moregin.metrics.calibration import category_disparities
from moregin.metrics.disparity import group_disparities
from moregin.metrics.evaluation import Evaluation

log = logging.getLogger(__name__)


def disparities(lists: Lists, context: Context) -> dict[str, list[float]]:
    """Return the share minus the target of each group and each category, for the figures."""
    found = {}
    if context.targets.groups.names:
        found["groups"] = group_disparities(lists, context.targets).tolist()
    if context.targets.categories.names:
        found["categories"] = category_disparities(lists, context).tolist()
    return found


def unlabelled_shares(lists: Lists, dataset: Dataset) -> dict[str, float]:
    """Return the share of the listed items that have no group, or no category, where items lack one."""
    return {
        role: float(lacking[lists.items].sum() / max(len(lists.items), 1))
        for role, labels in dataset.labels.items()
        if (lacking := np.diff(labels.offsets) == 0).any()
    }


def per_user_columns(dataset: Dataset, evaluations: Mapping[str, Evaluation]) -> dict[str, Array]:
    """Return a table with a row for each re-ranker and user, and a column for each metric."""
    each = [evaluation.per_user for evaluation in evaluations.values()]
    return {
        "reranker": np.repeat(np.array(list(evaluations), dtype=object), len(dataset.user_ids)),
        "user": np.tile(np.array(dataset.user_ids, dtype=object), len(evaluations)),
        **{
            name: np.concatenate([values[name] for values in each])
            for name in each[0]
            if all(name in values for values in each)
        },
    }


def warn_if_no_better_than_random(
    dataset: Dataset, candidates: Lists, k: int, settings: NdcgSettings
) -> bool:
    """Warn, and return True, unless the first k items beat random lists by two standard errors."""
    dataset = replace(dataset, test=relevant(dataset.test, settings.relevant_from))
    found = ndcg(dataset.test, candidates.head(k), k, settings.gain)[dataset.tested_users()]
    chance = ndcg_of_random_lists(dataset, k, settings.gain)[dataset.tested_users()]
    if len(found) and (found - chance).mean() <= 2 * (found - chance).std() / len(found) ** 0.5:
        warn(
            log,
            f"The model ranks no better than chance: its nDCG is {found.mean():.4f}, and that of "
            f"random lists {chance.mean():.4f}.",
            WHOLE,
        )
        return True
    return False
