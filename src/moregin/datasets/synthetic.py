"""Seeded synthetic ratings, with taste clusters, skewed groups and items with several labels."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import numpy as np

from moregin.components import Between
from moregin.core import Array, Dataset, offsets_of, rows_of
from moregin.datasets.catalogue import ITEMS, catalogue_of
from moregin.datasets.ratings import RATINGS, dataset_of
from moregin.datasets.source import Inputs, Source
from moregin.errors import InputError
from moregin.files.columns import ColumnNames
from moregin.files.table import table_of_frame

CONTINENTS = ("NA", "EU", "AS", "OC", "AF", "SA")
MINOR_CONTINENTS = np.array([0.5, 0.3, 0.12, 0.08])  # how the last four divide what is left
FEWEST_RATINGS = 10


@dataclass(frozen=True)
class Settings:
    users: Annotated[int, Between(1, 1_000_000)] = 600
    items: Annotated[int, Between(40, 1_000_000)] = 500
    ratings: Annotated[int, Between(FEWEST_RATINGS, 100_000_000)] = 30_000
    genres: Annotated[int, Between(2, 99)] = 8
    clusters: Annotated[int, Between(1, 1000)] = 6
    na_share: Annotated[float, Between(0.05, 0.9)] = 0.6
    eu_share: Annotated[float, Between(0.05, 0.9)] = 0.25
    seed: Annotated[int, Between(0, 2**32 - 1)] = 1


def generate(settings: Settings) -> tuple[dict[str, Array], dict[str, Array]]:
    """The columns of a ratings table and of an items table."""
    if settings.na_share + settings.eu_share >= 1:
        raise InputError("synthetic: na_share and eu_share must leave room for other continents")
    random = np.random.default_rng(settings.seed)
    genre_shares = 1 / np.arange(1, settings.genres + 1) ** 0.8
    genre_shares /= genre_shares.sum()
    genres = random.choice(settings.genres, settings.items, p=genre_shares)
    users, items, stars = _ratings(settings, genres, random)
    ratings = {
        "user": users + 1,
        "item": items + 1,
        "rating": stars,
        "timestamp": random.integers(1_000_000_000, 1_100_000_000, len(users)),
    }
    homes, shares = _homes(settings, genres, np.bincount(items, minlength=settings.items), random)
    genre_names = [f"Genre {number + 1:02}" for number in range(settings.genres)]
    return ratings, {
        "item": np.arange(settings.items) + 1,
        "groups": _with_extras(homes, list(CONTINENTS), shares, 0.12, random),
        "categories": _with_extras(genres, genre_names, genre_shares, 0.3, random),
    }


def _ratings(
    settings: Settings, genres: Array, random: np.random.Generator
) -> tuple[Array, Array, Array]:
    counts = _activity(settings, random)
    popularity = random.normal(0, 1.1, settings.items)
    liking = random.normal(0, 0.8, (settings.clusters, settings.genres))[:, genres]
    liking += random.normal(0, 0.9, liking.shape)
    clusters = random.integers(settings.clusters, size=settings.users)
    weights = np.exp(popularity + liking)
    chosen = []
    for cluster, count in zip(clusters, counts, strict=True):
        # An exponential race draws without replacement, in proportion to the weights.
        own = weights[cluster] * np.exp(random.normal(0, 0.6, settings.genres))[genres]
        chosen.append(
            np.argpartition(random.exponential(size=len(own)) / own, count)[:count].copy()
        )
    users, items = rows_of(offsets_of(counts)), np.concatenate(chosen)
    appeal = 0.3 * popularity[items] + 0.6 * liking[clusters[users], items]
    stars = np.clip(np.rint(2.8 + appeal + random.normal(0, 0.6, len(users))), 1, 5)
    return users, items, stars.astype(np.int8)


def _activity(settings: Settings, random: np.random.Generator) -> Array:
    """Ratings for each user: long-tailed, and summing to the number asked for."""
    most = settings.items // 2
    if not settings.users * FEWEST_RATINGS <= settings.ratings <= settings.users * most:
        raise InputError(
            f"synthetic: ratings must come to between {FEWEST_RATINGS} and {most:,} for each user"
        )
    counts = np.full(settings.users, FEWEST_RATINGS)
    eagerness = random.lognormal(0, 0.9, settings.users)
    while left := settings.ratings - counts.sum():
        room = eagerness * (counts < most)
        counts = np.minimum(counts + random.multinomial(left, room / room.sum()), most)
    return counts


def _homes(
    settings: Settings, genres: Array, rated: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """Each item's continent, leaning on its genre, so that ratings fall in the given shares."""
    rest = 1 - settings.na_share - settings.eu_share
    shares = np.array([settings.na_share, settings.eu_share, *(rest * MINOR_CONTINENTS)])
    leaning = random.normal(0, 0.5, settings.genres)[genres] + random.normal(size=len(genres))
    order = np.argsort(leaning)
    reached = (np.cumsum(rated[order]) - rated[order] / 2) / rated.sum()
    homes = np.empty(len(genres), np.int64)
    homes[order] = np.searchsorted(np.cumsum(shares)[:-1], reached)
    return homes, shares


def _with_extras(
    first: Array, names: list[str], shares: Array, chance: float, random: np.random.Generator
) -> Array:
    extras = random.choice(len(names), (len(first), 2), p=shares)
    counts = random.binomial(2, chance, len(first))
    held = ([own, *more[:count]] for own, more, count in zip(first, extras, counts, strict=True))
    return np.array(
        ["|".join(names[code] for code in dict.fromkeys(codes)) for codes in held], object
    )


@dataclass(frozen=True)
class Keys:
    """The one key holds the generator's settings."""

    synthetic: Settings = Settings()


def read(_: Mapping[str, str], columns: ColumnNames, **settings: Any) -> Dataset:
    """Generate the ratings and the items, and join them."""
    import pandas as pd

    ratings, items = map(pd.DataFrame, generate(Settings(**settings)))
    catalogue = catalogue_of(table_of_frame(items, "synthetic items", ITEMS, columns))
    rated = table_of_frame(ratings, "synthetic ratings", RATINGS, columns)
    return dataset_of(catalogue, rated, names=columns)


SOURCE = Source(
    Keys, lambda keys, _: Inputs(options=asdict(keys.synthetic)), read, caveat="synthetic"
)
