"""This module loads what the jobs that run a re-ranker start from."""

from collections.abc import Mapping, Sequence
from typing import Any

from moregin.components import Context
from moregin.core import Lists
from moregin.files.atomic import read_json
from moregin.files.store import load_candidates, load_dataset
from moregin.targets import targets_of


def inputs_of(files: Any, params: Any, seed: int) -> tuple[Lists, Context]:
    """Return the candidates and the context, from a job's `input` and `params`."""
    dataset, _ = load_dataset(files.split)
    candidates = load_candidates(files.candidates)[0].head(params.top_n)
    return candidates, Context(dataset, targets_of(dataset, **params.targets), params.k, seed)


def chosen_point(
    grid: Sequence[Mapping[str, Any]], choice_files: Sequence[str], notes: list[str]
) -> tuple[Mapping[str, Any], dict[str, Any]]:
    """Return the point of a grid to run, and the facts of its tuning, whose warnings join `notes`."""
    if not choice_files:
        return grid[0], {}
    choice = read_json(choice_files[0])
    notes += choice["notes"]
    tuning = {"settings": choice["chosen"], "rule": choice["rule"], "met": choice["met"]}
    return grid[choice["chosen_trial"]], {"tuning": tuning}
