"""Synthetic requests for a fitted re-ranker: 200 items, a fifth of them small, and 50 users."""

import numpy as np
import pandas as pd

from moregin import api

IDS = np.arange(200)
ITEMS = pd.DataFrame(
    {
        "item": IDS,
        "groups": np.resize(list("NNS"), 200),
        "categories": np.resize(["x", "y", "x|z", "z", "y", "x", "w"], 200),
        "size": np.where(IDS < 40, "small", "large"),
    }
)
USERS = pd.DataFrame({"user": range(50), "side": np.resize(list("lr"), 50)})
RATED = np.random.RandomState(0).rand(50, 200).argsort(axis=1)[:, :15]
TRAIN = pd.DataFrame({"user": np.repeat(range(50), 15), "item": RATED.ravel(), "rating": 1})


def requests(count, seed, small=True):
    """Each has 60 unrated items with random scores. The users take turns."""
    random = np.random.RandomState(seed)  # Its numbers are the same in every release of NumPy.
    for user in np.arange(count) % 50:
        unrated = np.setdiff1d(IDS if small else IDS[40:], RATED[user])
        yield int(user), random.permutation(unrated)[:60].tolist(), random.rand(60).tolist()


def fit(fairness, small=True, **options):
    sample = pd.DataFrame(requests(50, 0, small), columns=["user", "item", "score"])
    sample = sample.explode(["item", "score"]).astype({"item": int, "score": float})
    return api.fit(TRAIN, ITEMS, sample, "Joint", 10, USERS, fairness, **options)


def serve(fitted, count, seed=1, small=True):
    return np.array([fitted.rerank(*request) for request in requests(count, seed, small)])
