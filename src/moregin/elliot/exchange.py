"""The config and ratings that Elliot reads, and the recommendations that it writes.

Ids are passed as integers, which Elliot loads quickly.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from moregin.components import ElliotModel
from moregin.core.errors import InputError
from moregin.core.types import Dataset, Lists
from moregin.elliot import DEFAULT_EPOCHS, VERSION
from moregin.files.atomic import PathLike, replacing
from moregin.models.feedback import feedback_values
from moregin.models.health import repair_scores
from moregin.models.matrix import TrainingView


def training_table(dataset: Dataset, model: ElliotModel, settings: Mapping[str, Any]) -> pa.Table:
    """Return the training feedback in the order of its file, on which Elliot's samples depend."""
    view, ratings = TrainingView.of(dataset), dataset.train.ratings.astype(np.float32)
    values = feedback_values(ratings, settings.get("feedback", "rating"))
    table = pa.table({"user": view.rows_in_file, "item": view.columns_in_file, "rating": values})
    # A sampler of unrated items takes every row for a like, whatever its value.
    return table.filter(values > 0) if model.draws_unrated else table


def experiment(
    ratings: pa.Table, model: ElliotModel, settings: Mapping[str, Any], seed: int, top_n: int
) -> dict[str, Any]:
    """Return Elliot's config, whose paths start at the folder that it runs in."""
    n_items = len(ratings["item"].unique())
    if model.draws_unrated and np.bincount(ratings["user"]).max() == n_items:
        raise InputError(
            f"a user has rated every item, so Elliot's {model.name} would sample for ever"
        )
    given = {
        model.renamed.get(name, name): value
        for name, value in settings.items()
        if name not in (*model.fixed, "feedback")
    }
    # Evaluate only after the last epoch, because Elliot chooses its "best epoch" on test data.
    epochs = settings.get("epochs", DEFAULT_EPOCHS)
    meta = {"save_recs": True, "verbose": False, "validation_rate": epochs}
    return {
        "experiment": {
            "version": VERSION,
            "dataset": "moregin",
            "data_config": {
                "strategy": "fixed",
                "train_path": "./train.tsv",
                "test_path": "./test.tsv",
            },
            "top_k": min(top_n, n_items),
            "evaluation": {"cutoffs": [1], "simple_metrics": ["nDCG"]},
            "path_output_rec_result": "./recs",
            "path_output_rec_weight": "./weights",
            "path_output_rec_performance": "./performance",
            "path_log_folder": "./log",
            "models": {model.name: {"meta": meta, "seed": seed, **given}},
        }
    }


def write_ratings(path: PathLike, table: pa.Table) -> None:
    """Write ratings as Elliot reads them."""
    with replacing(path) as partial:
        options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t")
        pyarrow.csv.write_csv(table, partial, options)


def read_recommendations(path: PathLike, dataset: Dataset) -> Lists:
    """Read Elliot's recommendations as candidates, without the items rated in training."""
    view = TrainingView.of(dataset)
    types = {"user": pa.int32(), "item": pa.int32(), "score": pa.float64()}
    table = pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(column_names=list(types)),
        pyarrow.csv.ParseOptions(delimiter="\t"),
        pyarrow.csv.ConvertOptions(column_types=types),
    )
    users, items, scores = (column.to_numpy() for column in table.columns)
    users, items = view.users[users], view.items[items]
    # Elliot fills a short list up with items that the user has seen.
    unseen = ~dataset.train.holds(users, items)
    with np.errstate(over="ignore"):
        scores = scores.astype(np.float32)
    scores = np.where(np.isfinite(scores), scores, -np.inf)
    return repair_scores(
        Lists.by_score(users[unseen], items[unseen], scores[unseen], len(dataset.user_ids))
    )
