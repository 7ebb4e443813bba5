"""This module shapes what is kept of one model's lists at one seed, for the tables and the report."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from moregin.core import Array, Dataset, Lists
from moregin.metrics.accuracy import ndcg, ndcg_of_random_lists, relevant
from moregin.metrics.calibration import category_disparities
from moregin.metrics.disparity import group_disparities
from moregin.metrics.evaluation import Evaluation
from moregin.targets import Targets

log = logging.getLogger(__name__)


def disparities(lists: Lists, targets: Targets) -> dict[str, list[float]]:
    """Return the share minus the target of each group and each category, for the figures."""
    of_role = {"groups": group_disparities, "categories": category_disparities}
    return {
        role: disparities_of(lists, targets).tolist()
        for role, disparities_of in of_role.items()
        if getattr(targets, role).names
    }


def unlike_users(lists: Lists, candidates: Lists) -> list[int]:
    """Count the users with a list and those with candidates, unless they are the same users."""
    listed, served = lists.lengths > 0, candidates.lengths > 0
    return [] if (listed == served).all() else [int(listed.sum()), int(served.sum())]


def per_user_columns(dataset: Dataset, evaluations: Mapping[str, Evaluation]) -> dict[str, Array]:
    """Return a table with a row for each re-ranker and user, and a column for each metric."""
    each = [evaluation.per_user for evaluation in evaluations.values()]
    return {
        "reranker": np.repeat(np.array(list(evaluations), dtype=object), len(dataset.user_ids)),
        "user": np.tile(np.array(dataset.user_ids, dtype=object), len(evaluations)),
        **{
            name: np.concatenate([own[name] for own in each])
            for name in each[0]
            if all(name in own for own in each)
        },
    }


def warn_if_no_better_than_random(
    dataset: Dataset, candidates: Lists, k: int, relevant_from: float | None = None
) -> bool:
    """Warn, and return True, unless the first k items beat random lists by two standard errors."""
    dataset = replace(dataset, test=relevant(dataset.test, relevant_from))
    own, chance = ndcg(dataset.test, candidates.head(k), k), ndcg_of_random_lists(dataset, k)
    own, chance = own[~np.isnan(own)], chance[~np.isnan(own)]
    if len(own) and (own - chance).mean() <= 2 * (own - chance).std() / len(own) ** 0.5:
        log.warning(
            f"The model ranks no better than chance: its nDCG is {own.mean():.4f}, and that of "
            f"random lists {chance.mean():.4f}."
        )
        return True
    return False
