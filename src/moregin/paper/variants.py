"""Variants of an experiment, each in one choice that the paper leaves open."""

from dataclasses import replace
from typing import Any

from moregin.config.experiment import Experiment
from moregin.paper.departures import is_the_papers
from moregin.paper.names import METHODS


def sensitivity_variants(experiment: Experiment) -> list[Experiment]:
    """Return the experiments of the `sensitivity` target, beside the one that is configured."""
    folder, rerankers = f"{experiment.name}/sensitivity", dict(experiment.rerankers)
    counting = "split" if experiment.category_counting == "first" else "first"
    changes: dict[str, dict[str, Any]] = {f"genres_{counting}": {"category_counting": counting}}
    if len(rerankers.get("MOReGIn", [])) == 1:
        (moregin,) = rerankers["MOReGIn"]
        buckets = "each" if moregin.values["buckets"] == "sets" else "sets"
        rerankers["MOReGIn"] = [replace(moregin, values={"buckets": buckets})]
        changes[f"buckets_{buckets}"] = {"rerankers": rerankers}
    is_given = "test" in experiment.inputs.files
    if experiment.split["method"] != "random" and experiment.models and not is_given:
        changes["random_split"] = {
            "split": experiment.split | {"method": "random"},
            "split_from": f"{folder}/random_split",
            # Outside models and lists come from the other split.
            "outside_models": {},
            "outside_validation": {},
            "outside_lists": {},
        }
    if experiment.k <= 100 < experiment.top_n:
        changes["top_100"] = {"top_n": 100}
    return [
        replace(experiment, name=f"{folder}/{name}", **change) for name, change in changes.items()
    ]


def with_all_genres(experiment: Experiment) -> Experiment | None:
    """Return the paper's methods with all of an item's genres counted, if the claims are judged.

    That choice can turn the verdicts, so the report shows this variant beside them.
    """
    judged = is_the_papers(experiment) and not experiment.replay
    counts_first = experiment.category_counting == "first"
    if not (judged and counts_first and "MOReGIn" in experiment.rerankers):
        return None
    limiting = [name for rule in experiment.rules.values() for name in rule.references]
    kept = {
        name: grid for name, grid in experiment.rerankers.items() if name in (*METHODS, *limiting)
    }
    return replace(
        experiment,
        name=f"{experiment.name}/sensitivity/all_genres",
        category_counting="split",
        rerankers=kept,
        outside_lists={},
        metrics={metric.name: metric for metric in experiment.tuning_metrics},
        unshown_metrics=[],
    )
