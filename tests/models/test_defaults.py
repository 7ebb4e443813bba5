"""The baselines at their defaults, on data of several sizes."""

import numpy as np
import pandas as pd
import pytest

from moregin import api
from moregin.datasets import ambar
from moregin.datasets.export import rating_columns
from moregin.datasets.filters import MinRatings, filtered
from moregin.datasets.split import Settings, split
from moregin.metrics.accuracy import ndcg
from support import cases
from support.components import trained
from support.workflow import SHARED

BASELINES = ["ItemKNN", "EASE", "iALS"]


def accuracy(dataset, model):
    return np.nanmean(ndcg(dataset.test, trained(dataset, model, 10), 10, "linear"))


@pytest.mark.parametrize("model", BASELINES)
@pytest.mark.parametrize(("users", "items", "ratings"), [(300, 200, 9000), (600, 500, 30_000)])
def test_each_beats_most_pop_without_a_grid_on_small_synthetic_data(model, users, items, ratings):
    dataset = cases.synthetic_split(users=users, items=items, ratings=ratings)
    assert accuracy(dataset, model) > 1.1 * accuracy(dataset, "MostPop")


@pytest.mark.realdata
@pytest.mark.parametrize("model", BASELINES)
def test_on_ambar_each_is_as_good_as_a_tuned_model(model):
    files = ambar.inputs(ambar.Keys(str(SHARED / "data/ambar")), "").files
    dataset = split(filtered(ambar.read(files, {}), MinRatings(5, 5)), Settings(method="random"))
    train, test = (pd.DataFrame(rating_columns(dataset, x)) for x in (dataset.train, dataset.test))
    items = pd.DataFrame({"item": dataset.item_ids})
    measured = api.evaluate(train, test, items, api.recommend(train, items, model, 10))
    assert measured.set_index("metric").value["ndcg"] > 0.28  # MostPop has 0.065.
