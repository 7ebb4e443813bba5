"""Small made-up data, and what is worked from it by hand."""

import numpy as np
import pandas as pd

RERANKERS = ["OR", "CL", "PF", "MOReGIn", "Joint"]
METRICS = [
    "delta_total",
    "delta_genre",
    "ndcg_list",
    "ndcg",
    "user_miscalibration",
    "delta_exposure",
]
LIST_COLUMNS = ["user", "item", "score", "rank"]
SECOND = 1 / np.log2(3)  # the weight of rank 2


def frame(columns, *rows):
    return pd.DataFrame(rows, columns=columns.split())


def example():
    """The tables of the example in docs/own-lists.md."""
    candidates = pd.DataFrame({"user": ["ann"] * 3 + ["bob"] * 3, "item": list("cedcef")})
    return {
        "train": frame("user item rating", ("ann", "a", 5), ("bob", "b", 4)),
        "test": frame("user item rating", ("ann", "c", 4), ("bob", "f", 5)),
        "items": pd.DataFrame(
            {"item": list("abcdef"), "groups": ["NA", "EU"] * 3, "categories": "Drama"}
        ),
        "candidates": candidates.assign(score=[9, 8, 1, 9, 8, 7]),
    }


def mixed():
    """Items with several labels. R is 3/5 NA; ann's P is half Drama, and bob's all Drama."""
    return {
        "train": frame(
            "user item rating", ("ann", "a", 5), ("ann", "b", 1), ("bob", "a", 2), ("bob", "c", 3)
        ),
        "test": frame(
            "user item rating", ("ann", "c", 1), ("ann", "e", 3), ("ann", "d", 5), ("bob", "b", 4)
        ),
        "items": frame(
            "item groups categories",
            ("a", "NA", "Drama"),
            ("b", "EU", "War|Drama"),
            ("c", "NA|EU", "Drama"),
            ("d", "NA", "War"),
            ("e", "NA", "Drama|War"),
            ("f", "NA", "War"),
        ),
        "lists": frame(
            "user item rank", ("ann", "c", 1), ("ann", "e", 2), ("bob", "d", 1), ("bob", "f", 2)
        ),
    }


# At k = 2. The lists are 4/5 NA; ann's is all Drama, and bob's all War and without a hit.
MIXED_METRICS = {
    "delta_total": 2 * (4 / 5 - 3 / 5),
    "delta_genre": 2 * abs(0.5 - 1) / 2,
    "ndcg_list": (1 + 3 * SECOND) / (3 + SECOND) / 2,
    "ndcg": (3 + 15 * SECOND) / (63 + 15 * SECOND) / 2,
    "user_miscalibration": (1 + 2) / 2,
    "delta_exposure": 2 * (2 / 5 - 1 / (3 + 2 * SECOND)),
}


def two_groups():
    """NA has 3/4 of ann's ratings and 1/4 of the items. Every EU candidate outscores every NA."""
    names = [f"n{number}" for number in range(8)] + [f"e{number}" for number in range(24)]
    best_first = ["e1", "e2", "e3", "e4", "n1", "n2", "n3", "n4"]
    return {
        "train": pd.DataFrame({"user": "ann", "item": ["n5", "n6", "n7", "e5"], "rating": 4}),
        "items": pd.DataFrame(
            {"item": names, "groups": ["NA"] * 8 + ["EU"] * 24, "categories": "Drama"}
        ),
        "candidates": pd.DataFrame({"user": "ann", "item": best_first, "score": range(8, 0, -1)}),
    }


def two_categories():
    """Ann likes only Drama if the first category counts, and War as much if both do."""
    return {
        "train": frame("user item rating", ("ann", "seen", 4)),
        "items": frame(
            "item groups categories",
            ("seen", "NA", "Drama|War"),
            ("d1", "NA", "Drama"),
            ("d2", "NA", "Drama"),
            ("w1", "NA", "War"),
            ("w2", "NA", "War"),
        ),
        "candidates": pd.DataFrame(
            {"user": "ann", "item": ["w1", "w2", "d1", "d2"], "score": [4, 3, 2, 1]}
        ),
    }


def library(users=24, items=40, each=10):
    """Ratings, in no order, and items. Every user has `each` ratings, and no two share a time."""
    random = np.random.default_rng(0)
    ids = np.array([f"{number:03}" for number in range(items)])
    ratings = pd.DataFrame(
        {
            "user": np.repeat([f"u{number}" for number in range(users)], each),
            "item": np.concatenate([random.permutation(ids)[:each] for _ in range(users)]),
            "rating": random.integers(1, 6, users * each),
            "timestamp": 1_000_000_000 + random.permutation(users * each),
        }
    )
    return ratings.iloc[random.permutation(len(ratings))], pd.DataFrame(
        {
            "item": ids,
            "groups": np.resize(["NA", "EU", "NA", "AS", "NA"], items),
            "categories": np.resize(["Drama", "War|Drama", "Comedy"], items),
        }
    )


def scores_for_all(ratings, items):
    """Candidates: every item for every user, with scores that all differ."""
    pairs = ratings[["user"]].drop_duplicates().merge(items[["item"]], how="cross")
    return pairs.assign(score=np.random.default_rng(1).permutation(len(pairs)) / 8)


def write_movielens(folder, titles):
    """A folder in MovieLens-1M's shape, where two users rate every movie in the order of its id."""
    folder.mkdir()
    movies = list(enumerate(titles, 1))
    (folder / "movies.dat").write_text(
        "".join(f"{movie}::{title}::Drama|War\n" for movie, title in movies), encoding="latin-1"
    )
    (folder / "ratings.dat").write_text(
        "".join(f"{user}::{movie}::4::{1000 + movie}\n" for user in (1, 2) for movie, _ in movies)
    )


def save(folder, tables):
    """Each as NAME.csv."""
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
