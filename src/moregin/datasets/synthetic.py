"""Synthetic ratings, generated from a seed.

Users form clusters with similar preferences, the groups' shares are skewed, and some items have
several groups or categories. Users have a gender and an age, and items a publisher's size.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any

import numpy as np

from moregin.core.bounds import Between
from moregin.core.errors import InputError
from moregin.core.outline import Outline
from moregin.core.types import Array, Dataset, entry_rows, start_offsets
from moregin.datasets.catalogue import ITEMS, build_catalogue
from moregin.datasets.ratings import RATINGS, STANDARD, Cleaning, build_dataset
from moregin.datasets.source import Inputs, Source
from moregin.files.columns import ColumnNames
from moregin.files.table import table_of_frame

CONTINENTS = ("NA", "EU", "AS", "OC", "AF", "SA")
MINOR_CONTINENTS = np.array([0.5, 0.3, 0.12, 0.08])  # The last four share the rest like this.
FEWEST_RATINGS = 10
USER_ATTRIBUTES = {
    "gender": {"female": 0.4, "male": 0.6},
    "age": {"under 25": 0.25, "25 to 44": 0.5, "45 and over": 0.25},
}
ITEM_ATTRIBUTES = {"publisher_size": {"large": 0.5, "medium": 0.3, "small": 0.2}}


@dataclass(frozen=True)
class Settings:
    """The settings of the synthetic dataset.

    Attributes:
        users: The number of users.
        items: The number of items.
        ratings: In all. Each user rates at least 10 items, and at most half of all items.
        genres: The number of categories.
        clusters: The number of clusters of users with similar preferences.
        na_share: Roughly the share of ratings whose item's first continent is North America.
        eu_share: The same share for Europe. The two must sum to less than 1.
        seed: The seed of the random generator.
    """

    users: Annotated[int, Between(1, 1_000_000)] = 600
    items: Annotated[int, Between(40, 1_000_000)] = 500
    ratings: Annotated[int, Between(FEWEST_RATINGS, 100_000_000)] = 30_000
    genres: Annotated[int, Between(2, 99)] = 8
    clusters: Annotated[int, Between(1, 1000)] = 6
    na_share: Annotated[float, Between(0.05, 0.9)] = 0.6
    eu_share: Annotated[float, Between(0.05, 0.9)] = 0.25
    seed: Annotated[int, Between(0, 2**32 - 1)] = 1


def generate(settings: Settings) -> tuple[dict[str, Array], dict[str, Array]]:
    """Return the columns of a ratings table and the columns of an items table."""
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
    continents, shares = _continents(
        settings, genres, np.bincount(items, minlength=settings.items), random
    )
    genre_names = [f"Genre {number + 1:02}" for number in range(settings.genres)]
    return ratings, {
        "item": np.arange(settings.items) + 1,
        "groups": _with_extra_labels(continents, list(CONTINENTS), shares, 0.12, random),
        "categories": _with_extra_labels(genres, genre_names, genre_shares, 0.3, random),
    }


def _ratings(
    settings: Settings, genres: Array, random: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Draw the user, the item and the stars of each rating, from popularity and preferences."""
    counts = _rating_counts(settings, random)
    popularity = random.normal(0, 1.1, settings.items)
    preferences = random.normal(0, 0.8, (settings.clusters, settings.genres))[:, genres]
    preferences += random.normal(0, 0.9, preferences.shape)
    clusters = random.integers(settings.clusters, size=settings.users)
    weights = np.exp(popularity + preferences)
    chosen = []
    for cluster, count in zip(clusters, counts, strict=True):
        # Taking the smallest of exponential / weight is weighted sampling without replacement.
        user_weights = weights[cluster] * np.exp(random.normal(0, 0.6, settings.genres))[genres]
        keys = random.exponential(size=len(user_weights)) / user_weights
        chosen.append(np.argpartition(keys, count)[:count].copy())
    users, items = entry_rows(start_offsets(counts)), np.concatenate(chosen)
    utility = 0.3 * popularity[items] + 0.6 * preferences[clusters[users], items]
    stars = np.clip(np.rint(2.8 + utility + random.normal(0, 0.6, len(users))), 1, 5)
    return users, items, stars.astype(np.int8)


def _rating_counts(settings: Settings, random: np.random.Generator) -> Array:
    """Draw each user's number of ratings. They are long-tailed, and sum to `settings.ratings`."""
    max_count = settings.items // 2
    if not settings.users * FEWEST_RATINGS <= settings.ratings <= settings.users * max_count:
        raise InputError(
            f"synthetic: ratings must come to between {FEWEST_RATINGS} and {max_count:,} for each "
            "user"
        )
    counts = np.full(settings.users, FEWEST_RATINGS)
    activity = random.lognormal(0, 0.9, settings.users)
    while remaining := settings.ratings - counts.sum():
        weights_below_cap = activity * (counts < max_count)
        counts = np.minimum(
            counts + random.multinomial(remaining, weights_below_cap / weights_below_cap.sum()),
            max_count,
        )
    return counts


def _continents(
    settings: Settings, genres: Array, rating_counts: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """Return each item's first continent, and each continent's intended share of the ratings.

    Continents are correlated with genres, and assigned so that the ratings follow those shares.
    """
    rest = 1 - settings.na_share - settings.eu_share
    shares = np.array([settings.na_share, settings.eu_share, *(rest * MINOR_CONTINENTS)])
    sort_keys = random.normal(0, 0.5, settings.genres)[genres] + random.normal(size=len(genres))
    order = np.argsort(sort_keys)
    cumulative_share = (
        np.cumsum(rating_counts[order]) - rating_counts[order] / 2
    ) / rating_counts.sum()
    continents = np.empty(len(genres), np.int64)
    continents[order] = np.searchsorted(np.cumsum(shares)[:-1], cumulative_share)
    return continents, shares


def _with_extra_labels(
    first: Array, names: list[str], shares: Array, chance: float, random: np.random.Generator
) -> Array:
    """Add up to two random labels to each item's first label, and join their names with "|"."""
    extras = random.choice(len(names), (len(first), 2), p=shares)
    counts = random.binomial(2, chance, len(first))
    item_labels = (
        [label, *more[:count]] for label, more, count in zip(first, extras, counts, strict=True)
    )
    return np.array(
        ["|".join(names[code] for code in dict.fromkeys(codes)) for codes in item_labels], object
    )


def _attributes(
    shares: Mapping[str, Mapping[str, float]], count: int, random: np.random.Generator
) -> dict[str, list[str]]:
    """Draw `count` values of each attribute, independently of all else."""
    return {
        name: random.choice(np.array(list(mix), object), count, p=list(mix.values())).tolist()
        for name, mix in shares.items()
    }


@dataclass(frozen=True)
class Keys:
    """The config keys of a synthetic dataset. `synthetic` holds its settings."""

    synthetic: Settings = Settings()


def read(
    _: Mapping[str, str], columns: ColumnNames, cleaning: Cleaning = STANDARD, **settings: Any
) -> Dataset:
    """Generate the ratings, the items and the users, and join them."""
    import pandas as pd

    given = Settings(**settings)
    ratings, items = map(pd.DataFrame, generate(given))
    # Attributes have their own generator, so that ratings and labels do not depend on them.
    random = np.random.default_rng([given.seed, 1])
    items = items.assign(**_attributes(ITEM_ATTRIBUTES, given.items, random))
    catalogue = build_catalogue(table_of_frame(items, "synthetic items", ITEMS, columns))
    rated = table_of_frame(ratings, "synthetic ratings", RATINGS, columns)
    dataset = build_dataset(catalogue, {"train": rated}, columns, cleaning)
    users = _attributes(USER_ATTRIBUTES, len(dataset.user_ids), random)
    return replace(dataset, user_attributes=users)


def outline(keys: Keys, columns: ColumnNames, _: Mapping[str, str]) -> Outline:
    """Generate the dataset, since its labels depend on its ratings."""
    return Outline.of(read({}, columns, **asdict(keys.synthetic)))


SOURCE = Source(
    Keys, lambda keys, _: Inputs(options=asdict(keys.synthetic)), read, outline, caveat="synthetic"
)
