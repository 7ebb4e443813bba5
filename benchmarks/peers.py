"""Our KNN, BPR and iALS beside the `implicit` and `cornac` packages, where those are installed.

    OPENBLAS_NUM_THREADS=1 python benchmarks/peers.py results/movies

All go from ratings in memory to each user's top-1000 unseen items, on one thread, with 50
neighbours, or 10 factors and 10 epochs. iALS has a table of its accuracy.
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
from moregin.components.lookup import resolve_instance
from moregin.core.types import Dataset, Lists, start_offsets
from moregin.files.store import load_dataset
from moregin.metrics.accuracy import ndcg
from moregin.models.matrix import TrainingView

TOP_N = 1000
KNN = {"neighbors": 50, "feedback": "rating"}
IALS = {"regularization": 60, "alpha": 0.25, "feedback": "rating"}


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


def beside_implicits_als(dataset: Dataset, ratings: Any, factors: int) -> list[str]:
    """Give each one's mean `ndcg` over three seeds, at equal settings."""
    from implicit.cpu.als import AlternatingLeastSquares

    model, view = (
        resolve_instance(Model, "iALS", IALS | {"factors": factors}),
        TrainingView.of(dataset),
    )
    settings, confidences = model.settings, ratings.copy()
    # implicit takes the confidences themselves, and always makes three steps.
    assert settings.steps == 3
    confidences.data = 1 + settings.alpha * ratings.data

    def ours(top_n: int, seed: int = 42) -> Lists:
        return running.recommend(model, dataset, seed, top_n)

    def theirs(top_n: int, seed: int = 42) -> Lists:
        als = AlternatingLeastSquares(
            factors,
            settings.regularization,
            iterations=settings.epochs,
            num_threads=1,
            random_state=seed,
        )
        als.fit(confidences, show_progress=False)
        items, scores = als.recommend(np.arange(ratings.shape[0]), ratings, N=top_n)
        offsets = start_offsets(np.full(len(items), top_n))
        return view.in_dataset_codes(Lists(offsets, items.ravel(), scores.ravel()))

    accuracy = [
        np.nanmean([ndcg(dataset.test, run(10, seed), 10, "linear") for seed in range(3)])
        for run in (ours, theirs)
    ]
    return [str(factors), *(f"{one:.4f}" for one in accuracy)]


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
        instance = resolve_instance(Model, model, KNN if "KNN" in model else {})
        ours = partial(running.recommend, instance, dataset, 42, TOP_N)
        tasks = [ours, *(peer.get(model) for peer in peers.values())]
        rows.append(
            [model, *(f"{least_cpu_time(task):.1f}" if task else "has none" for task in tasks)]
        )
    print_table(
        "CPU seconds, from ratings in memory to top-1000", ["Model", "moregin", *peers], rows
    )
    if find_spec("implicit"):
        rows = [beside_implicits_als(dataset, ratings, factors) for factors in (16, 64, 128)]
        print_table("`ndcg` of iALS", ["Factors", "moregin", "implicit"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
