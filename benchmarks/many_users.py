"""Joint's time and memory on synthetic users: up to a million, and in hundreds of groups."""

import multiprocessing
import re
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from harness import least_cpu_time, print_table
from moregin.components import Context, Reranker, running
from moregin.components.lookup import resolve_instance
from moregin.core.targets import compute_targets
from moregin.core.types import Dataset, Interactions, Labels, Lists

SIZES = (10_000, 100_000, 1_000_000)
N_ITEMS, TOP_N, RATED, BLOCK = 5000, 100, 20, 10_000
GROUP_SHARES = [0.7, 0.2, 0.05, 0.03, 0.015, 0.005]


def synthetic(n_users: int) -> tuple[Dataset, Lists]:
    """Each user rates 20 items, and has 100 others with scores that favour the largest group."""
    random, offsets = np.random.default_rng(0), np.arange(N_ITEMS + 1)
    groups = random.choice(6, N_ITEMS, p=GROUP_SHARES).astype(np.int32)
    categories = np.minimum(random.geometric(0.2, N_ITEMS) - 1, 17).astype(np.int32)
    rated, items = (np.empty((n_users, width), np.int32) for width in (RATED, TOP_N))
    scores = np.empty((n_users, TOP_N), np.float32)
    for first in range(0, n_users, BLOCK):
        # Rising steps from a random start never reach the same item twice.
        steps = random.integers(1, N_ITEMS // (RATED + TOP_N), (BLOCK, RATED + TOP_N))
        drawn = (random.integers(N_ITEMS, size=(BLOCK, 1)) + steps.cumsum(axis=1)) % N_ITEMS
        unsorted = random.normal(size=(BLOCK, TOP_N)) + 0.5 * (groups[drawn[:, RATED:]] == 0)
        order, block = np.argsort(-unsorted, axis=1), slice(first, first + BLOCK)
        rated[block] = drawn[:, :RATED]
        items[block] = np.take_along_axis(drawn[:, RATED:], order, axis=1)
        scores[block] = np.take_along_axis(unsorted, order, axis=1)
    users = np.repeat(np.arange(n_users, dtype=np.int32), RATED)
    train = Interactions(users, rated.ravel(), np.ones(rated.size))
    names = [str(number) for number in range(max(n_users, N_ITEMS))]
    labels = Labels(names[:6], offsets, groups), Labels(names[:18], offsets, categories)
    dataset = Dataset(names[:n_users], names[:N_ITEMS], *labels, train, train.take(offsets[:0]))
    return dataset, Lists(TOP_N * np.arange(n_users + 1), items.ravel(), scores.ravel())


def measure(n_users: int) -> list[str]:
    """The memory is the whole process's peak, with the data, as Linux reports it."""
    for size in (BLOCK, n_users):  # The first run loads compiled code.
        dataset, candidates = synthetic(size)
        started = time.process_time()
        facts = joint(dataset, candidates)
    took = time.process_time() - started
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024
    figures = f"{took:.1f}", f"{took / n_users * 1e6:.0f}", f"{peak / 1e9:.2f}"
    return [f"{n_users:,}", *figures, f"{facts['gap']:.4%}", f"{facts['shortfall']:.5f}"]


def within_many_groups(n: int = 500) -> None:
    """Time n users with n labels, without `within` and with each user in a group of their own."""
    random, rows = np.random.default_rng(0), []
    dataset, _ = synthetic(BLOCK)
    names, offsets = dataset.user_ids[:n], dataset.groups.offsets
    groups = Labels(names, offsets, (random.permutation(N_ITEMS) % n).astype(np.int32))
    train = dataset.train.take(dataset.train.users < n)
    dataset = replace(
        dataset, user_ids=names, groups=groups, train=train, user_attributes={"town": names}
    )
    rated = train.items.reshape(n, RATED)
    unseen = np.array(
        [random.permutation(np.setdiff1d(offsets[:-1], own)) for own in rated], np.int32
    )
    for top_n in (1000, 100):
        scores = -np.sort(random.normal(size=(n, top_n)).astype(np.float32))
        candidates = Lists(top_n * np.arange(n + 1), unseen[:, :top_n].ravel(), scores.ravel())
        plain, within = (
            least_cpu_time(
                partial(joint, dataset, candidates, [{"attribute": "groups", "within": column}])
            )
            for column in (None, "town")
        )
        rows.append([top_n, f"{plain:.2f}", f"{within:.2f}", f"{within / plain:.1f}×"])
    header = ["Candidates", "CPU s", "With `within`", "Ratio"]
    print_table(f"Synthetic data, {n} users and {n} labels", header, rows)


def joint(dataset: Dataset, candidates: Lists, fairness: Any = None) -> dict[str, Any]:
    context = Context(dataset, compute_targets(dataset, fairness=fairness), 10)
    return running.rerank(resolve_instance(Reranker, "Joint"), candidates, context).facts


def main() -> None:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        rows = pool.map(measure, SIZES, chunksize=1)
    header = ["Users", "CPU s", "µs a user", "Peak GB", "Gap", "Shortfall"]
    print_table("Synthetic data, top-100", header, rows)


if __name__ == "__main__":
    main()
