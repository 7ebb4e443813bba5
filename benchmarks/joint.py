"""Joint with several constraints, with `keep`, without calibration, served, and at scale.

snakemake --cores 2 --config run=[movies]
python benchmarks/joint.py results/movies
"""

import logging
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import many_users
from harness import least_cpu_time, print_machine, print_table
from moregin.components import Context, Metric, Model, Reranker, Reranking, builtin, running
from moregin.components.lookup import resolve_instance
from moregin.core.targets import compute_targets
from moregin.core.types import Array, Dataset, Labels, Lists
from moregin.files.store import load_candidates, load_dataset
from moregin.metrics.evaluation import evaluate
from moregin.rerank.joint.serving.fitted import Fitted
from moregin.rerank.joint.serving.known import Known
from moregin.rerank.scores import scaled_scores

K, TOP_N = 10, 1000
WEIGHTS = [0.5, 1, 2, 4, 8, 16]
TOGETHER = [
    {"attribute": "groups", "within": "gender"},
    {"attribute": "groups", "measure": "exposure"},
    {"attribute": "country"},
]


def context_of(dataset: Dataset, **targets: Any) -> Context:
    return Context(dataset, compute_targets(dataset, **targets), K)


def joint(candidates: Lists, context: Context, **settings: Any) -> Reranking:
    return running.rerank(resolve_instance(Reranker, "Joint", settings), candidates, context)


def measured(lists: Lists, candidates: Lists, context: Context) -> dict[str, float]:
    """The six metrics, and `ndcg` as a share of that of the same users' first k."""
    metrics = [resolve_instance(Metric, name) for name in builtin.STANDARD_METRICS]
    found, original = (
        evaluate(metrics, one, context).metrics for one in (lists, candidates.head(K))
    )
    return found | {"kept": found["ndcg"] / original["ndcg"]}


def least_kept_score(lists: Lists, candidates: Lists) -> float:
    def sums(own: Lists) -> Array:
        positions = candidates.find_positions(own.users, own.items)
        return np.bincount(own.users, scaled_scores(candidates, np.sort(positions), "range"))

    return float((sums(lists) / sums(candidates.head(K))).min())


def served(dataset: Dataset, candidates: Lists) -> tuple[Lists, Lists, float]:
    """Fit on a random half. Return the others' lists and candidates, and a call's time in sorts."""
    random = np.random.default_rng(0)
    sample, others = map(np.sort, np.array_split(random.permutation(candidates.n_users), 2))
    online = running.fit(
        resolve_instance(Reranker, "Joint"), candidates.only(sample), context_of(dataset)
    )
    fitted, ids = (
        Fitted(online, Known.of(dataset)),
        np.array(dataset.item_ids, object),
    )
    code_of, items, seconds = {name: code for code, name in enumerate(ids)}, [], np.zeros(2)
    for user in others:
        shuffled = random.permutation(np.arange(*candidates.offsets[user : user + 2]))
        request = dataset.user_ids[user], ids[candidates.items[shuffled]].tolist()
        scores, baseline = candidates.scores[shuffled], random.random(1000)
        started = time.process_time()
        answer = fitted.rerank(*request, scores)
        answered = time.process_time()
        np.argsort(baseline, kind="stable")
        # The first call loads compiled code.
        seconds += np.array([answered - started, time.process_time() - answered]) * bool(items)
        items += [code_of[name] for name in answer]
    theirs = candidates.only(others)
    lists = replace(theirs.head(K), items=np.array(items, np.int32))
    return lists, theirs, seconds[0] / seconds[1]


def quality(dataset: Dataset, candidates: Lists) -> dict[str, str]:
    plain, together = context_of(dataset), context_of(dataset, fairness=TOGETHER)
    lists, rows = joint(candidates, together).lists, {}
    for entry in together.targets.fairness:
        worst = np.abs(entry.disparities(lists, K)[0]).sum(axis=1).max()
        rows[f"Three entries: disparity of {entry.name}"] = f"{worst:.5f}"
    rows["Three entries: `ndcg`, of OR's"] = f"{measured(lists, candidates, plain)['kept']:.1%}"

    for keep in (0, 0.9):
        lists = joint(candidates, plain, keep=keep).lists
        found, name = measured(lists, candidates, plain), f"`keep: {keep}`"
        rows[f"{name}: least share of score kept"] = f"{least_kept_score(lists, candidates):.4f}"
        rows[f"{name}: ΔTotal, ΔGenre"] = "{delta_total:.5f}, {delta_genre:.5f}".format(**found)
        rows[f"{name}: user miscalibration"] = f"{found['user_miscalibration']:.3f}"
        rows[f"{name}: `ndcg`, of OR's"] = f"{found['kept']:.1%}"

    split = context_of(dataset, category_counting="split")
    for weight in (1, 4, 16):
        result, name = joint(candidates, split, weight=weight), f"`split`, `weight: {weight}`"
        found = measured(result.lists, candidates, split)
        rows[f"{name}: ΔTotal, ΔGenre"] = "{delta_total:.5f}, {delta_genre:.5f}".format(**found)
        rows[f"{name}: gap"] = f"{result.facts['gap']:.2%}"

    groups = dataset.groups
    first = Labels(groups.names, np.arange(len(groups.offsets)), groups.codes[groups.offsets[:-1]])
    one_continent = context_of(replace(dataset, groups=first))
    result = joint(candidates, one_continent, calibrate=False)
    found = measured(result.lists, candidates, one_continent)
    rows["`calibrate: false`: summed score"] = f"{result.facts['objective']:,.1f}"
    rows["`calibrate: false`: ΔTotal"] = f"{found['delta_total']:.5f}"

    lists, theirs, sorts = served(dataset, candidates)
    their_test = dataset.test.take(np.flatnonzero(theirs.lengths[dataset.test.users]))
    found = measured(lists, theirs, context_of(replace(dataset, test=their_test)))
    rows["Served: ΔTotal"] = f"{found['delta_total']:.5f}"
    rows["Served: user miscalibration"] = f"{found['user_miscalibration']:.3f}"
    rows["Served: `ndcg`, of OR's"] = f"{found['kept']:.1%}"
    rows["Served: one call, in sorts of 1,000 shuffled scores"] = f"{sorts:.1f}"
    return rows


def speed(dataset: Dataset, candidates: Lists) -> list[list[str]]:
    """Every run computes its targets anew, as a job does."""

    def run(lists: Lists, **targets: Any) -> None:
        joint(lists, context_of(dataset, **targets))

    def sweep() -> None:
        list(
            running.sweep(
                resolve_instance(Reranker, "Joint"), candidates, context_of(dataset), WEIGHTS
            )
        )

    def one_by_one() -> None:
        for weight in WEIGHTS:
            joint(candidates, context_of(dataset), weight=weight)

    tasks = {
        "One sort of the scores": partial(np.argsort, candidates.scores, kind="stable"),
        "A single run": partial(run, candidates),
        "`split` counting": partial(run, candidates, category_counting="split"),
        "All scores tied": partial(run, replace(candidates, scores=0 * candidates.scores)),
        "Three entries": partial(run, candidates, fairness=TOGETHER),
        "The six-weight sweep": sweep,
        "Its six weights as single runs": one_by_one,
    }
    times = [least_cpu_time(task) for task in tasks.values()]
    return [
        [name, f"{took:.2f}", f"{took / times[0]:.1f}", f"{took / times[1]:.1f}"]
        for name, took in zip(tasks, times, strict=True)
    ]


def main(folder: Path) -> None:
    logging.disable(logging.WARNING)
    print_machine()
    dataset, _ = load_dataset(folder / "data/split.npz")
    candidates, _ = load_candidates(folder / "builtin/ItemKNN/unseeded/candidates.npz")
    model = resolve_instance(Model, "EASE", {"regularization": 4000, "feedback": "ones"})
    ease = running.recommend(model, dataset, 0, TOP_N)
    own, other = quality(dataset, candidates), quality(dataset, ease)
    print_table("Joint", ["", "ItemKNN", "EASE"], [[name, own[name], other[name]] for name in own])
    print_table("ItemKNN", ["", "CPU s", "Sorts", "Single runs"], speed(dataset, candidates))
    many_users.within_many_groups()
    many_users.main()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
