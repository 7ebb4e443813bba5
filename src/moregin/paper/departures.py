"""Where an experiment is not the paper's, so that its cells are not comparable."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from moregin.config.experiment import Experiment
from moregin.config.protocols import shipped_protocol
from moregin.datasets import movielens
from moregin.paper.names import MODELS

PROTOCOL = "paper"
KEYS = (
    *("fairness", "k", "top_n", "repeats", "unlabelled", "category_counting", "group_targets"),
    *("relevant_from", "profile_half_life", "min_ratings", "max_items"),
    *("split.method", "split.test_fraction", "split.ties"),
)
USUAL_COLUMNS = {role: [name] for role, name in movielens.USUAL_COLUMNS.items()}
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


def is_the_papers(experiment: Experiment) -> bool:
    """Tell whether an experiment is on the paper's data, so that it bears on the paper."""
    return bool(experiment.paper or _continents(experiment))


def data_name(experiment: Experiment) -> str:
    """Name the data of an experiment on Movies. Any other has only its title."""
    if not (version := _continents(experiment)):
        return ""
    return f"MovieLens-1M with {CONTINENTS.get(version, 'continents from a local table')}"


def relation_to_paper(experiment: Experiment) -> str:
    """Say in a sentence how an experiment on Movies stands to the paper's, if that is known."""
    version = _continents(experiment)
    if version == "realigned":
        return (
            "The authors' table gives movies other movies' continents. Here it is put back in "
            "order, so the numbers are not the printed ones."
        )
    if version == "authors" and experiment.replay and not find_departures(experiment):
        return (
            "The replay repeats four faults of the authors' run. Their table gives movies other "
            "movies' continents, and the rows of BPRMF and SVDpp are their best epochs on the test "
            "set. We infer the other two: NeuMF had no negative samples, and PF read each movie's "
            "continents from the row before."
        )
    if version == "authors":
        return (
            "The authors' table is used as published. It gives movies other movies' continents, so "
            "fairness here is not fairness to real continents."
        )
    return ""


def find_departures(experiment: Experiment) -> list[tuple[str, str]]:
    """List each departure in words, after the component that it concerns, or "" for all."""
    protocol = shipped_protocol(PROTOCOL)
    ours, papers = _flat(vars(experiment) | experiment.cleaning), _flat(protocol)
    ours["fairness"] = ours["fairness"] and "stated"
    found = [("", f"{key} is {ours[key]}") for key in KEYS if ours[key] != papers.get(key)]
    if "test" in experiment.inputs.files:
        found.append(("", "the split is given"))
    found += _other_settings(experiment, protocol["settings"])
    if version := _continents(experiment):
        if USUAL_COLUMNS | experiment.columns != USUAL_COLUMNS:
            found.append(("", f"columns is {experiment.columns}"))
        if version != "authors":
            words = {"omdb": "continents come from OMDb", "realigned": REALIGNED}
            found.append(("", words.get(version, f"continents come from {version}")))
    return found


def _other_settings(experiment: Experiment, papers: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    grids: dict[str, list[Any]] = {
        name: grid for name, grid in experiment.rerankers.items() if name in RERANKERS
    }
    if experiment.paper == "movies":
        grids |= {name: grid for name, grid in experiment.models.items() if name in MODELS}
    replayed = AUTHORS_RUN if experiment.replay else {}
    for name, grid in grids.items():
        for key, default in asdict(grid[0].component.settings(**papers[name])).items():
            values = list(dict.fromkeys(point.values[key] for point in grid))
            if values != [replayed.get(f"{name}.{key}", default)]:
                verb = "is chosen from" if len(values) > 1 else "is"
                yield name, f"{name}.{key} {verb} {', '.join(map(str, values))}"


def _flat(values: Mapping[str, Any]) -> dict[str, Any]:
    return {**values, **{f"split.{key}": value for key, value in values["split"].items()}}


def _continents(experiment: Experiment) -> str | None:
    """Return where the continents come from, if the data is the paper's MovieLens-1M."""
    keys = experiment.keys
    return keys.version if isinstance(keys, movielens.Keys) and not keys.is_later else None
