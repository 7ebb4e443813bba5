"""Each re-ranker, and the metrics, beside one stable argsort of the same candidates' scores.

python benchmarks/rerankers.py results/movies
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from harness import least_cpu_time, print_table
from moregin.components import Context, Metric, Reranker, builtin, running
from moregin.components.lookup import resolve_instance
from moregin.core.targets import compute_targets
from moregin.files.store import load_candidates, load_dataset
from moregin.metrics.evaluation import evaluate

LIMITS = {"CL": 4, "PF": 4, "MOReGIn": 4, "Joint": 8}


def main(folder: Path) -> None:
    dataset, _ = load_dataset(folder / "data/split.npz")
    context, rows = Context(dataset, compute_targets(dataset), 10), []
    metrics = [resolve_instance(Metric, name) for name in builtin.STANDARD_METRICS]
    for model in sorted((folder / "builtin").iterdir()):
        candidates, _ = load_candidates(min(model.glob("*seed*/candidates.npz")))
        sort = least_cpu_time(partial(np.argsort, candidates.scores, kind="stable"))
        tasks = [
            partial(running.rerank, resolve_instance(Reranker, name), candidates, context)
            for name in LIMITS
        ]
        tasks.append(partial(evaluate, metrics, candidates.head(10), context))
        rows.append(
            [model.name, f"{sort:.2f}", *(f"{least_cpu_time(task) / sort:.2f}×" for task in tasks)]
        )
    rows.append(["Limit", "", *(f"{limit}×" for limit in LIMITS.values()), "1×"])
    print_table(
        "CPU time over that of the sort", ["Candidates", "Sort s", *LIMITS, "Metrics"], rows
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
