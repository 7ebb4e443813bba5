"""Inputs of `rerank` and `evaluate` that are small enough to work by hand, by argument name."""

import numpy as np
import pandas as pd

from support.tables import table

LIST_COLUMNS = ["user", "item", "score", "rank"]
SECOND = 1 / np.log2(3)  # the weight of rank 2

# Training is 3/5 NA, and the lists 4/5. Ann's list has two hits, and bob's none.
MIXED = {
    "train": table(
        "user item rating", ("ann", "a", 5), ("ann", "b", 1), ("bob", "a", 2), ("bob", "c", 3)
    ),
    "test": table(
        "user item rating", ("ann", "c", 1), ("ann", "e", 3), ("ann", "d", 5), ("bob", "b", 4)
    ),
    "items": table(
        "item groups categories",
        ("a", "NA", "Drama"),
        ("b", "EU", "War|Drama"),
        ("c", "NA|EU", "Drama"),
        ("d", "NA", "War"),
        ("e", "NA", "Drama|War"),
        ("f", "NA", "War"),
    ),
    "lists": table(
        "user item rank", ("ann", "c", 1), ("ann", "e", 2), ("bob", "d", 1), ("bob", "f", 2)
    ),
}
# At k = 2, under the standard protocol.
MIXED_METRICS = {
    "delta_total": 2 * (4 / 5 - 3 / 5),
    "delta_genre": 1,
    "ndcg_list": (1 + 3 * SECOND) / (3 + SECOND) / 2,
    "ndcg": (1 + 3 * SECOND) / (5 + 3 * SECOND) / 2,
    "user_miscalibration": (0 + 2) / 2,
    "delta_exposure": 2 * (2 / 5 - 1 / (3 + 2 * SECOND)),
}

# NA has 3/4 of the ratings and 1/4 of the items. Every EU candidate outscores every NA one.
TWO_GROUPS = {
    "train": pd.DataFrame({"user": "ann", "item": ["n5", "n6", "n7", "e5"], "rating": 4}),
    "items": table(
        "item groups categories",
        *((f"n{number}", "NA", "Drama") for number in range(8)),
        *((f"e{number}", "EU", "Drama") for number in range(24)),
    ),
    "candidates": pd.DataFrame(
        {
            "user": "ann",
            "item": ["e1", "e2", "e3", "e4", "n1", "n2", "n3", "n4"],
            "score": range(8, 0, -1),
        }
    ),
}

# Ann likes only Drama if the first category counts, and War as much if both do.
TWO_CATEGORIES = {
    "train": table("user item rating", ("ann", "seen", 4)),
    "items": table(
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
