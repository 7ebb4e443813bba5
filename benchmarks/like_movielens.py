"""Synthetic data in the shape and the layout of MovieLens-32M, or of a part of that shape.

Its users, items and ratings are as many as the real ones. The long tails and the genres only
resemble them.
"""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from moregin.core.types import Array, Dataset, Interactions, Labels, pair_keys

USERS, ITEMS, RATINGS = 200_948, 84_432, 32_000_204
# About how many ratings the item of each rank has, from the most rated to the least.
RATINGS_BY_RANK = {1: 103_000, 10: 75_000, 100: 34_000, 1000: 7_400, 3000: 1_800, 10_000: 180}
RATINGS_BY_RANK |= {23_000: 18, 42_000: 4, 66_000: 1, ITEMS: 0.3}
FEWEST, CLUSTERS, GENRES = 20, 64, 19
CONTINENTS = {"North America": 0.68, "Europe": 0.23, "Asia": 0.06, "Oceania": 0.02}
CONTINENTS |= {"South America": 0.007, "Africa": 0.003}


def rated_pairs(n_users: int, n_items: int, n_ratings: int, genres: Array) -> tuple[Array, Array]:
    """Draw who rated what, by popularity and by the taste of the user's cluster. All items occur."""
    random = np.random.default_rng(1)
    ranks = np.log((random.permutation(n_items) + 1) * ITEMS / n_items)
    popularity = np.interp(ranks, *np.log([*RATINGS_BY_RANK.items()]).T)
    activity = np.minimum(random.lognormal(0, 1.35, n_users), 200)
    counts = FEWEST + random.multinomial(n_ratings - FEWEST * n_users, activity / activity.sum())
    counts = np.minimum(counts, n_items // 2)
    clusters = random.integers(CLUSTERS, size=n_users)
    owners = random.choice(n_users, n_items, p=(counts - FEWEST) / (counts - FEWEST).sum())
    pairs = []
    for cluster in range(CLUSTERS):
        taste = random.normal(0, 0.6, GENRES)[genres] + random.normal(0, 0.8, n_items)
        own = np.flatnonzero(clusters[owners] == cluster)
        keys, flatness = pair_keys(owners[own], own), 1.05
        wanted = counts * (clusters == cluster)
        while (lacking := np.maximum(wanted - np.bincount(keys >> 32, minlength=n_users), 0)).any():
            weights = np.exp(flatness * popularity + taste)
            users = np.repeat(np.arange(n_users), lacking)
            items = random.choice(n_items, len(users), p=weights / weights.sum())
            keys = np.sort(np.concatenate([keys, pair_keys(users, items)]))
            keys = keys[np.append(True, keys[1:] != keys[:-1])]
            flatness *= 0.97  # Those who have rated the most must go far into the tail.
        pairs.append(keys)
    keys = np.sort(np.concatenate(pairs))
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def training_set(n_users: int, n_items: int, n_ratings: int) -> Dataset:
    """Return ratings of 1 without labels, all in training."""
    genres = np.random.default_rng(2).integers(GENRES, size=n_items)
    users, items = rated_pairs(n_users, n_items, n_ratings, genres)
    train, none = Interactions(users, items, np.ones(len(users))), Labels.none(n_items)
    ids = [*map(str, range(n_users))], [*map(str, range(n_items))]
    return Dataset(*ids, none, none, train, train.take(np.arange(0)))


def write_zip(folder: Path, part: float = 1) -> dict[str, str]:
    """Write the zip and a table of continents, with a part of the users. Return their config keys."""
    random, ids = np.random.default_rng(2), np.arange(ITEMS) + 1
    shares = 1 / np.arange(1, GENRES + 1)
    drawn = random.choice(GENRES, (ITEMS, 5), p=shares / shares.sum())
    users, items = rated_pairs(round(USERS * part), ITEMS, round(RATINGS * part), drawn[:, 0])
    # Well-known films have more genres, and some obscure ones have none.
    known = np.bincount(items, minlength=ITEMS) > 50 * part
    n_genres = 1 + random.binomial(4, np.where(known, 0.4, 0.2))
    n_genres[~known & (random.random(ITEMS) < 0.1)] = 0
    genres = [
        "|".join(f"Genre {code + 1:02}" for code in sorted(set(codes[:n]))) or "(no genres listed)"
        for codes, n in zip(drawn, n_genres, strict=True)
    ]
    movies = {"movieId": ids, "title": [f"Film {id_}, The (1999)" for id_ in ids], "genres": genres}
    stars = np.clip(np.rint(random.normal(7, 2, len(users))), 1, 10) / 2
    times = random.integers(800_000_000, 1_700_000_000, len(users))
    ratings = {"userId": users + 1, "movieId": items + 1, "rating": stars, "timestamp": times}
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / "ml.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("ml/movies.csv", pd.DataFrame(movies).to_csv(index=False))
        with archive.open("ml/ratings.csv", "w") as file:
            file.write(f"{','.join(ratings)}\n".encode())
            pyarrow.csv.write_csv(
                pa.table(ratings), file, pyarrow.csv.WriteOptions(include_header=False)
            )
    made_in = random.choice([*CONTINENTS], (ITEMS, 2), p=[*CONTINENTS.values()])
    continents = ["|".join(dict.fromkeys(two[: 1 + (random.random() < 0.3)])) for two in made_in]
    table = pd.DataFrame({"movie_id": ids, "continent": continents})
    table.to_csv(folder / "continents.csv", index=False)
    return {"movielens": str(folder / "ml.zip"), "continents": str(folder / "continents.csv")}
