"""Our KNN and BPR beside the `implicit` and `cornac` packages, where those are installed.

    OPENBLAS_NUM_THREADS=1 python benchmarks/peers.py results/movies

All go from ratings in memory to each user's top-1000 unseen items, on one thread, with 50
neighbours, or 10 factors and 10 epochs.
"""

import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from harness import least_cpu_time, print_table
from moregin.components import Model, running
from moregin.components.lookup import instance_of
from moregin.files.store import load_dataset
from moregin.models.matrix import TrainingView

TOP_N = 1000


def with_implicit(ratings: Any) -> dict[str, Callable[[], object]]:
    from implicit.cpu.bpr import BayesianPersonalizedRanking
    from implicit.nearest_neighbours import CosineRecommender

    def run(model: Any, matrix: Any) -> None:
        model.fit(matrix, show_progress=False)
        model.recommend(np.arange(matrix.shape[0]), matrix, N=TOP_N)

    bpr = partial(BayesianPersonalizedRanking, 10, 0.1, 0.01, iterations=10, num_threads=1)
    return {
        "ItemKNN": lambda: run(CosineRecommender(K=50, num_threads=1), ratings.astype(np.float64)),
        "BPRMF": lambda: run(bpr(), ratings),
    }


def with_cornac(ratings: Any) -> dict[str, Callable[[], object]]:
    import cornac

    cells = ratings.tocoo()
    train = cornac.data.Dataset.from_uir(list(zip(cells.row, cells.col, cells.data, strict=True)))

    def run(model: Any) -> None:
        model.fit(train)
        for user in range(train.num_users):
            scores = model.score(user)
            scores[train.matrix.indices[slice(*train.matrix.indptr[user : user + 2])]] = -np.inf
            best = np.argpartition(-scores, TOP_N)[:TOP_N]
            best[np.argsort(-scores[best])]

    knn = {"k": 50, "similarity": "cosine", "num_threads": 1, "verbose": False}
    bpr = {"k": 10, "max_iter": 10, "learning_rate": 0.1, "lambda_reg": 0.01, "num_threads": 1}
    return {
        "ItemKNN": lambda: run(cornac.models.ItemKNN(**knn)),
        "UserKNN": lambda: run(cornac.models.UserKNN(**knn)),
        "BPRMF": lambda: run(cornac.models.BPR(**bpr)),
    }


def main(folder: Path) -> None:
    dataset, _ = load_dataset(folder / "data/split.npz")
    own = TrainingView.of(dataset).ratings
    ratings = csr_matrix((own.values, own.columns.astype(np.int32), own.offsets.astype(np.int32)))
    peers = {
        f"{name} {version(name)}": tasks(ratings)
        for name, tasks in (("implicit", with_implicit), ("cornac", with_cornac))
        if find_spec(name)
    }
    if not peers:
        return print("\nNeither implicit nor cornac is installed, so there is no table of peers.")
    rows = []
    for model in ("ItemKNN", "UserKNN", "BPRMF"):
        ours = partial(running.recommend, instance_of(Model, model), dataset, 42, TOP_N)
        tasks = [ours, *(peer.get(model) for peer in peers.values())]
        rows.append(
            [model, *(f"{least_cpu_time(task):.1f}" if task else "has none" for task in tasks)]
        )
    print_table(
        "CPU seconds, from ratings in memory to top-1000", ["Model", "moregin", *peers], rows
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
