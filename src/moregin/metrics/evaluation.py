"""All six metrics of a set of lists. docs/method.md defines them."""

from dataclasses import dataclass

import numpy as np

from moregin.core import Array, Interactions, Lists, discounts, ranks_of
from moregin.errors import InputError
from moregin.metrics.accuracy import ndcgs
from moregin.targets import Targets

METRICS = (
    "delta_total",
    "delta_genre",
    "ndcg_list",
    "ndcg",
    "user_miscalibration",
    "delta_exposure",
)
PER_USER_METRICS = ("ndcg_list", "ndcg", "user_miscalibration")


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, float]
    per_user: dict[str, Array]  # NaN where a user is not measured
    group_gaps: Array  # share in the lists minus the target
    category_gaps: Array  # the same, as a mean over users


def evaluate(test: Interactions, targets: Targets, lists: Lists, k: int) -> Evaluation:
    lists = lists.head(k)
    listed, groups = lists.lengths > 0, targets.groups
    group_gaps = groups.shares(groups.tally(lists.items)) - targets.group_shares
    exposure = groups.tally(lists.items, discounts(k)[ranks_of(lists.offsets)])
    user_gaps = targets.categories.list_shares(lists) - targets.user_shares
    category_gaps = user_gaps[listed].mean(axis=0)

    of_list, usual = ndcgs(test, lists, k)
    if np.isnan(usual).all():
        raise InputError("no user has both a list and test ratings")
    miscalibration = np.where(listed, np.abs(user_gaps).sum(axis=1), np.nan)
    per_user = {"ndcg_list": of_list, "ndcg": usual, "user_miscalibration": miscalibration}
    values = {
        "delta_total": np.abs(group_gaps).sum(),
        "delta_genre": np.abs(category_gaps).sum(),
        "delta_exposure": np.abs(groups.shares(exposure) - targets.group_shares).sum(),
        **{name: np.nanmean(of_users) for name, of_users in per_user.items()},
    }
    metrics = {name: float(values[name]) for name in METRICS}
    return Evaluation(metrics, per_user, group_gaps, category_gaps)
