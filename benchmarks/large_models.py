"""ItemKNN and iALS beside `implicit`, and EASE beside plain NumPy, on large synthetic data.

python benchmarks/large_models.py [catalogue] [ItemKNN] [iALS] [EASE]

Each side runs in a process of its own with the same threads, from ratings in memory to each user's
top-1000 unseen items.
"""

import logging
import multiprocessing
import os
import pickle
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import like_movielens
from harness import WORK, print_machine, print_table
from moregin.components import Model, running
from moregin.components.lookup import resolve_instance
from moregin.core.types import Array, Dataset
from moregin.pipeline import usage

TOP_N, THREADS = 1000, min(os.cpu_count() or 1, 4)
USERS, ITEMS, RATINGS = like_movielens.USERS, like_movielens.ITEMS, like_movielens.RATINGS
QUARTER = USERS // 4, ITEMS // 4, RATINGS // 4
SETTINGS: dict[str, dict[str, Any]] = {
    "MostPop": {},
    "ItemKNN": {"neighbors": 200},
    "iALS": {"factors": 256, "epochs": 15, "steps": 3, "alpha": 10, "regularization": 100},
    "EASE": {"regularization": 1000, "max_items": 15_000},
}

Side = Callable[[str, Dataset], Array]  # It returns each user's best ten.


def ours(model: str, data: Dataset) -> Array:
    instance = resolve_instance(Model, model, SETTINGS[model])
    return running.recommend(instance, data, 1, TOP_N, THREADS).head(10).items.reshape(-1, 10)


def as_matrix(data: Dataset, dtype: type) -> Any:
    return csr_matrix((data.train.ratings, (data.train.users, data.train.items)), dtype=dtype)


def implicits(model: str, data: Dataset) -> Array:
    from implicit.cpu.als import AlternatingLeastSquares
    from implicit.nearest_neighbours import CosineRecommender

    given, users = SETTINGS[model], np.arange(len(data.user_ids))
    if model == "ItemKNN":
        peer = CosineRecommender(given["neighbors"], num_threads=THREADS)
        ratings = as_matrix(data, np.float64)
    else:
        sizes = given["factors"], given["regularization"]
        peer = AlternatingLeastSquares(*sizes, iterations=given["epochs"], num_threads=THREADS)
        ratings = as_matrix(data, np.float32) * (1 + given["alpha"])
    with threadpool_limits(1, "blas"):  # It asks for this, since it trains on threads of its own.
        peer.fit(ratings, show_progress=False)
    return np.asarray(peer.recommend(users, ratings, N=TOP_N)[0][:, :10])


def numpys(model: str, data: Dataset) -> Array:
    """Steck's closed form, scored a thousand users at a time."""
    ratings = as_matrix(data, np.float64)
    weights = (ratings.T @ ratings).toarray()
    weights[np.diag_indices_from(weights)] += SETTINGS[model]["regularization"]
    weights = np.linalg.inv(weights)
    weights /= -weights.diagonal()
    np.fill_diagonal(weights, 0)
    weights, ratings, best = weights.astype(np.float32, "C"), ratings.astype(np.float32), []
    for start in range(0, ratings.shape[0], 1000):
        losses = -(ratings[start : start + 1000] @ weights)
        losses[ratings[start : start + 1000].nonzero()] = np.inf
        top = np.argpartition(losses, TOP_N)[:, :TOP_N]
        best.append(np.take_along_axis(top, np.take_along_axis(losses, top, 1).argsort(), 1))
    return np.concatenate([top[:, :10] for top in best])


def timed(side: Side, model: str, file: Path) -> tuple[dict[str, float], Array]:
    logging.disable(logging.WARNING)
    with threadpool_limits(THREADS):
        side(model, like_movielens.training_set(50, 1500, 3000))  # This loads compiled code.
        data, started = pickle.loads(file.read_bytes()), time.monotonic()
        best = side(model, data)
    return usage.of_job(started), best


def measured(shape: tuple[int, int, int], *runs: tuple[Side, str]) -> list[Any]:
    WORK.mkdir(exist_ok=True)
    if not (file := WORK / "{}-{}-{}.pickle".format(*shape)).exists():
        file.write_bytes(pickle.dumps(like_movielens.training_set(*shape)))
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        return pool.starmap(timed, [(*run, file) for run in runs], chunksize=1)


def beside_its_peer(model: str) -> list[str]:
    shape, peer = (
        ((QUARTER[0], 15_000, QUARTER[2]), numpys) if model == "EASE" else (QUARTER, implicits)
    )
    (own, best), (other, their_best) = measured(shape, (ours, model), (peer, model))
    times, peaks = ([used[key] for used in (own, other)] for key in ("wall_s", "peak_mb"))
    shared = (best[:, :, None] == their_best[:, None]).any(axis=2).mean()
    figures = *(f"{took:.1f}" for took in times), f"{times[1] / times[0]:.1f}×"
    return [model, *figures, *(f"{peak:,}" for peak in peaks), f"{shared:.1%}"]


def by_catalogue() -> list[list[str]]:
    rows = []
    for n_items in (20_000, 80_000, 320_000):
        used = measured((50_000, n_items, 2_000_000), (ours, "MostPop"), (ours, "ItemKNN"))
        rows.append([f"{n_items:,}", *(f"{one['wall_s']:.1f}" for one, _ in used)])
    return rows


def main(parts: list[str]) -> None:
    print_machine()
    if "catalogue" in parts:
        header = ["Items", "MostPop s", "ItemKNN s"]
        print_table("Synthetic: 2 million ratings by 50,000 users", header, by_catalogue())
    header = ["Model", "Wall s", "Peer's", "Ratio", "Peak MB", "Peer's", "Top-10 items in both"]
    rows = [beside_its_peer(model) for model in parts if model in SETTINGS]
    print_table(f"Synthetic, {THREADS} threads", header, rows)


if __name__ == "__main__":
    main(sys.argv[1:] or ["catalogue", "ItemKNN", "iALS", "EASE"])
