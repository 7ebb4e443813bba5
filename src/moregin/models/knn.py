"""ItemKNN and UserKNN score items from nearest neighbours, by the cosine of raw ratings.

ItemKNN comes from Sarwar, Karypis, Konstan and Riedl (2001), "Item-Based Collaborative Filtering
Recommendation Algorithms". UserKNN comes from Resnick, Iacovou, Suchak, Bergstrom and Riedl (1994),
"GroupLens: An Open Architecture for Collaborative Filtering of Netnews".

As in Elliot, a score is a sum of rating x similarity, and is not normalised.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np

from moregin.components import Between, ElliotModel
from moregin.models.matrix import Matrix, TrainingView
from moregin.models.products import product
from moregin.models.scoring import scoring_model
from moregin.models.selection import Scorer, best_of_each_row


@dataclass(frozen=True)
class ItemSettings:
    """These are the settings of ItemKNN.

    Attributes:
        neighbors: This is how many of the most similar items each item keeps, itself included.
    """

    neighbors: Annotated[int, Between(1, 10_000)] = 50


@dataclass(frozen=True)
class UserSettings(ItemSettings):
    """These are the settings of UserKNN.

    Attributes:
        neighbors: This is how many of the most similar users each user keeps.
        variant: With `elliot`, a user is among their own neighbours, and their ratings count
            towards their neighbours' scores. With `textbook`, a user's scores come from their
            neighbours' ratings, and the user is not among them.
    """

    variant: Literal["elliot", "textbook"] = "elliot"


def fit_items(view: TrainingView, settings: ItemSettings, _: int, threads: int) -> Iterator[Scorer]:
    """Find each item's neighbours, and yield the scorer."""
    ratings = view.ratings
    neighbours = _nearest(ratings.transposed(), settings.neighbors, threads, with_self=True)
    yield product(ratings, neighbours.transposed())


def fit_users(view: TrainingView, settings: UserSettings, _: int, threads: int) -> Iterator[Scorer]:
    """Find each user's neighbours, and yield the scorer."""
    ratings, textbook = view.ratings, settings.variant == "textbook"
    neighbours = _nearest(ratings, settings.neighbors, threads, with_self=not textbook)
    # In Elliot a user's ratings go to their neighbours, not the other way round.
    yield product(neighbours if textbook else neighbours.transposed(), ratings)


def _nearest(vectors: Matrix, count: int, threads: int, with_self: bool) -> Matrix:
    """Return a matrix that holds, for each row, the cosines of its `count` most similar rows."""
    n, rows = vectors.shape[0], vectors.rows
    # Normalise first and sum in single precision, so that near-ties break as they do in Elliot.
    norms = np.sqrt(np.bincount(rows, vectors.values**2, n))
    norms[norms == 0] = 1
    unit = replace(vectors, values=(vectors.values / norms[rows]).astype(np.float32))
    itself = None if with_self else Matrix.of(np.arange(n), np.arange(n), np.ones(n), (n, n))
    best = best_of_each_row(product(unit, unit.transposed()), (n, n), count, threads, itself)
    return Matrix.of(best.users, best.items, best.scores, (n, n))


ITEM_KNN = scoring_model(fit_items, ItemSettings, threads=2, elliot=ElliotModel("ItemKNN"))
USER_KNN = scoring_model(
    fit_users, UserSettings, threads=2, elliot=ElliotModel("UserKNN", fixed={"variant": "elliot"})
)
