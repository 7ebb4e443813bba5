"""`api.recommend` chooses in a model's grid on a part of the training ratings."""

import pandas as pd
import pytest

from moregin import api
from moregin.datasets import synthetic
from support.tables import ITEMS, TRAIN

RATINGS, CATALOGUE = map(pd.DataFrame, synthetic.generate(synthetic.Settings(200, 150, 6000)))
GRID = [1, 3, 100]


@pytest.mark.parametrize("metric", ["ndcg", "recall@20", "popularity"])
def test_the_primary_metric_chooses_on_the_latest_ratings(metric):
    by_time = RATINGS.sort_values("timestamp").groupby("user")["item"]
    early = (by_time.cumcount() < by_time.transform("size") * 4 // 5).sort_index()

    def value(neighbors):
        settings = {"neighbors": neighbors, "feedback": "binary"}
        lists = api.recommend(RATINGS[early], CATALOGUE, "ItemKNN", 20, settings=settings)
        found = api.evaluate(RATINGS[early], RATINGS[~early], CATALOGUE, lists, metrics=metric)
        return found.set_index("metric")["value"][metric]

    best = (min if metric == "popularity" else max)(GRID, key=value)
    tuned, stated = (
        api.recommend(RATINGS, CATALOGUE, "ItemKNN", settings=values, primary_metric=metric)
        for values in ({"neighbors": neighbors, "feedback": "binary"} for neighbors in (GRID, best))
    )
    assert tuned.attrs["settings"]["neighbors"] == best and tuned.equals(stated)


def test_without_ratings_to_spare_the_first_point_is_used(caplog):
    lists = api.recommend(TRAIN, ITEMS, "EASE", settings={"regularization": [7, 1]})
    assert lists.attrs["settings"]["regularization"] == 7 and "to spare" in caplog.text


def test_the_protocol_gives_the_settings():
    settings = api.recommend(TRAIN, ITEMS, "userknn", protocol="paper").attrs["settings"]
    assert settings == {"neighbors": 50, "feedback": "rating", "variant": "elliot"}
    with pytest.raises(api.InputError, match="protocol: unknown protocol 'Paper'; did you mean"):
        api.recommend(TRAIN, ITEMS, "EASE", protocol="Paper")
