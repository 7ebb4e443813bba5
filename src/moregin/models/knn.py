"""ItemKNN and UserKNN score items from nearest neighbours, by the cosine of their feedback.

ItemKNN comes from Sarwar, Karypis, Konstan and Riedl (2001), "Item-Based Collaborative Filtering
Recommendation Algorithms". UserKNN comes from Resnick, Iacovou, Suchak, Bergstrom and Riedl (1994),
"GroupLens: An Open Architecture for Collaborative Filtering of Netnews".

As in Elliot, a score is a sum of feedback x similarity, and is not normalised.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np

from moregin.components import Between, ElliotModel
from moregin.core.progress import with_progress
from moregin.core.recency import HalfLife
from moregin.models.feedback import Feedback
from moregin.models.history import history_model
from moregin.models.matrix import Matrix, TrainingView
from moregin.models.most_popular import or_most_popular
from moregin.models.products import product
from moregin.models.scoring import scoring_model
from moregin.models.selection import Scorer, best_of_each_row

# This many neighbours are found at a time, and only those above or below 0 kept.
CHUNK_CELLS = 2**22


@dataclass(frozen=True)
class ItemSettings:
    """The settings of ItemKNN.

    Attributes:
        neighbors: How many of the most similar items each item keeps, itself included.
        feedback: What the model sees in place of each rating.
        half_life: In a user's scores, an item's weight halves every so many ratings back. Left
            out, all weigh alike.
    """

    neighbors: Annotated[int, Between(1, 10_000)] = 200
    feedback: Feedback = "binary"
    half_life: HalfLife | None = None


@dataclass(frozen=True)
class UserSettings:
    """The settings of UserKNN.

    Attributes:
        neighbors: How many of the most similar users each user keeps.
        feedback: What the model sees in place of each rating.
        variant: With `elliot`, a user is among their own neighbours, and their ratings count
            towards their neighbours' scores. With `textbook`, a user's scores come from their
            neighbours' ratings, and the user is not among them.
    """

    neighbors: Annotated[int, Between(1, 10_000)] = 50
    feedback: Feedback = "binary"
    variant: Literal["elliot", "textbook"] = "textbook"


def learn_items(
    feedback: Matrix, settings: ItemSettings, threads: int
) -> Callable[[Matrix], Scorer]:
    """Find each item's neighbours, and return what scores histories with them."""
    kept_by = _kept_by(feedback.transposed(), settings.neighbors, threads, with_self=True)
    return lambda history: or_most_popular(product(history, kept_by), feedback)


def fit_users(view: TrainingView, settings: UserSettings, _: int, threads: int) -> Iterator[Scorer]:
    """Find each user's neighbours, and yield the scorer."""
    ratings, textbook = (
        view.ratings.with_feedback(settings.feedback),
        settings.variant == "textbook",
    )
    kept_by = _kept_by(ratings, settings.neighbors, threads, with_self=not textbook)
    # In Elliot a user's ratings go to their neighbours, not the other way round.
    yield or_most_popular(product(kept_by.transposed() if textbook else kept_by, ratings), ratings)


def _kept_by(vectors: Matrix, count: int, threads: int, with_self: bool) -> Matrix:
    """Return a matrix that holds, in each row's column, the cosines of its `count` nearest rows."""
    n, rows = vectors.shape[0], vectors.rows
    # Normalise first and sum in single precision, so that near-ties break as they do in Elliot.
    norms = np.sqrt(np.bincount(rows, vectors.values**2, n))
    norms[norms == 0] = 1
    unit = replace(vectors, values=(vectors.values / norms[rows]).astype(np.float32))
    cosines, each, chunks = product(unit, unit.transposed()), np.arange(n), []
    left_out = Matrix.empty(n, n) if with_self else Matrix.of(each, each, each, (n, n))
    batches = np.array_split(each, min(n * count // CHUNK_CELLS + 1, n))
    for batch in with_progress(batches, len(batches), "Finding neighbours"):
        best = best_of_each_row(cosines, batch, left_out, count, threads)
        chunk = Matrix(best.offsets, best.items.view(np.uint32), best.scores, n)
        chunks.append(chunk.where(best.scores != 0))
    kept, chunks = Matrix.stacked(chunks), []
    return kept.transposed()


def neighbour_bytes(n_items: int, settings: ItemSettings) -> int:
    """Return the memory of the items' neighbours, which are held twice while they are transposed."""
    return 16 * n_items * min(settings.neighbors, n_items)


ITEM_KNN = history_model(
    learn_items,
    ItemSettings,
    threads=2,
    memory=neighbour_bytes,
    elliot=ElliotModel("ItemKNN", fixed={"half_life": None}),
)
USER_KNN = scoring_model(
    fit_users, UserSettings, threads=2, elliot=ElliotModel("UserKNN", fixed={"variant": "elliot"})
)
