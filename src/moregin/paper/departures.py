"""This module says where an experiment is not the paper's, so that its cells are not comparable."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from moregin.datasets import movielens
from moregin.errors import InputError
from moregin.paper import authors_table
from moregin.paper.names import MODELS

if TYPE_CHECKING:
    from moregin.pipeline.experiment import Experiment

PROTOCOL = {
    "fairness": None,
    "k": 10,
    "top_n": 1000,
    "category_counting": "first",
    "group_targets": "training",
    "relevant_from": None,
    "min_ratings": None,
    "max_items": None,
    "split.method": "user_temporal",
    "split.test_fraction": 0.2,
}
USUAL_COLUMNS = {"groups": ["continent"], "categories": ["genre"]}
CONTINENTS = {
    "realigned": "corrected continents",
    "authors": "the continents as published",
    "omdb": "continents from OMDb",
}
REALIGNED = "continents are realigned"
RERANKERS = ("CL", "PF", "MOReGIn")
# Here the authors' run differs from the paper's text. docs/findings.md has the evidence.
AUTHORS_RUN = {
    "BPRMF.epochs": 9,
    "SVDpp.epochs": 2,
    "NeuMF.epochs": 1,
    "NeuMF.m": 0,
    "PF.previous_row": True,
}


def printed_cells_of(keys: object) -> str | None:
    """Name the printed cells that a dataset is compared with, unless its entry says otherwise."""
    # On true continents the experiment is another one, and is kept apart from the paper's.
    on_movies = isinstance(keys, movielens.Keys) and keys.version != "realigned"
    return "movies" if on_movies else None


def is_the_papers(experiment: Experiment) -> bool:
    """Tell whether an experiment is on the paper's data, so that it bears on the paper."""
    return bool(experiment.paper or _continents(experiment))


def data_of(experiment: Experiment) -> str:
    """Name the data of an experiment on Movies. Any other has only its title."""
    if not (version := _continents(experiment)):
        return ""
    return f"MovieLens-1M with {CONTINENTS.get(version, 'continents from a local table')}"


def summary_of(experiment: Experiment) -> str:
    """Say in a sentence how an experiment on Movies stands to the paper's, if that is known."""
    version = _continents(experiment)
    if version == "realigned":
        return (
            "The authors' table gives movies other movies' continents. Here it is put back in "
            "order, so the numbers are not the printed ones."
        )
    if version == "authors" and experiment.replay and not departures_of(experiment):
        return (
            "The replay repeats four faults of the authors' run. Their table gives movies other "
            "movies' continents, and the rows of BPRMF and SVDpp are their best epochs on the test "
            "set. We infer the other two: NeuMF had no negative samples, and PF read each movie's "
            "continents from the row before."
        )
    if version and _is_the_papers_table(version):
        return (
            "The authors' table is used as published. It gives movies other movies' continents, so "
            "fairness here is not fairness to real continents."
        )
    return ""


def departures_of(experiment: Experiment) -> list[tuple[str, str]]:
    """List each departure in words, after the component that it concerns, or "" for all."""
    own = vars(experiment) | {f"split.{key}": value for key, value in experiment.split.items()}
    own["fairness"] = own["fairness"] and "stated"
    found = [("", f"{key} is {own[key]}") for key, value in PROTOCOL.items() if own[key] != value]
    if "test" in experiment.inputs.files:
        found.append(("", "the split is given"))
    grids: dict[str, list[Any]] = {
        name: grid for name, grid in experiment.rerankers.items() if name in RERANKERS
    }
    if experiment.paper == "movies":
        grids |= {name: grid for name, grid in experiment.models.items() if name in MODELS}
    replayed = AUTHORS_RUN if experiment.replay else {}
    for name, grid in grids.items():
        for key, default in asdict(grid[0].component.settings()).items():
            values = list(dict.fromkeys(point.values[key] for point in grid))
            if values != [replayed.get(f"{name}.{key}", default)]:
                tuned = "chosen from " * (len(values) > 1)
                found.append((name, f"{name}.{key} is {tuned}{', '.join(map(str, values))}"))
    if isinstance(experiment.keys, movielens.Keys):
        if USUAL_COLUMNS | experiment.columns != USUAL_COLUMNS:
            found.append(("", f"columns is {experiment.columns}"))
        version = experiment.keys.version
        if not _is_the_papers_table(version):
            words = {"omdb": "continents come from OMDb", "realigned": REALIGNED}
            found.append(("", words.get(version, f"continents come from {version}")))
    return found


def _continents(experiment: Experiment) -> str | None:
    return experiment.keys.version if isinstance(experiment.keys, movielens.Keys) else None


def _is_the_papers_table(version: str) -> bool:
    """Tell whether `continents` names the authors' table as published, or a copy of it."""
    if version in ("omdb", *movielens.AUTHORS_VERSIONS):
        return version == "authors"
    try:
        return authors_table.is_as_published(movielens.read_continents(version))
    except InputError:
        return False  # The job that reads it will say what is wrong.
