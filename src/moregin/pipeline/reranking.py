"""The inputs of the jobs that run a re-ranker."""

from collections.abc import Mapping, Sequence
from typing import Any

from moregin.components import Context
from moregin.core.notes import Notes
from moregin.core.targets import compute_targets
from moregin.core.types import Lists
from moregin.files.atomic import read_json
from moregin.files.store import load_candidates, load_dataset


def load_inputs(files: Any, params: Any, seed: int) -> tuple[Lists, Context]:
    """Return the candidates and the context, from a job's `input` and `params`."""
    dataset, _ = load_dataset(files.split)
    candidates = load_candidates(files.candidates)[0].head(params.top_n)
    return candidates, Context(dataset, compute_targets(dataset, **params.targets), params.k, seed)


def chosen_point(
    grid: Sequence[Mapping[str, Any]], choice_files: Sequence[str], notes: Notes
) -> tuple[Mapping[str, Any], dict[str, Any]]:
    """Return the point of a grid to run, and the facts of its tuning, whose warnings join `notes`."""
    if not choice_files:
        return grid[0], {}
    choice = read_json(choice_files[0])
    notes |= choice["notes"]
    tuning = {"settings": choice["chosen"], "rule": choice["rule"], "met": choice["met"]}
    return grid[choice["chosen_trial"]], {"tuning": tuning}
