"""An experiment is one dataset with every setting resolved."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from moregin.components import Metric, Model, Reranker, builtin
from moregin.components.loading import Instance
from moregin.datasets.source import DOWNLOADS, Inputs
from moregin.datasets.sources import SOURCES
from moregin.pipeline.layers import Values
from moregin.pipeline.tuning import Rule


@dataclass(frozen=True)
class Experiment:
    """This is what the config says of one dataset, or of one of its sensitivity variants.

    Attributes:
        name: Its results lie in this folder.
        dataset: Its ratings are joined in this folder.
        split_from: It uses the split and the candidates of this experiment.
        lineage: These are the entries that it starts from through `like`, and its own.
        source: This module reads it, from the entry's `keys`.
        reading: These keys say how the user's files are read.
        paper: These printed cells are shown beside its own.
        models: Each name has an instance for every point of its grid.
        shared_epochs: These are the models' epochs before any dataset's entry overrides them.
        rerankers: Each name has an instance for every point of its grid.
        rules: These choose a point for each re-ranker that has several.
        curves: These are the points of each re-ranker's trade-off curve.
        outside_lists: These files hold other tools' finished lists, by name and then by model.
        paired_tests: The config asks for tests of these pairs of re-rankers.
        needed_by: This names the columns that it cannot run without, and what needs each.
        places: These paths of keys lead to where the config gives each of its shared keys.
    """

    name: str
    dataset: str
    split_from: str
    lineage: list[str]
    source: str
    keys: Any
    reading: Values
    columns: Values
    min_ratings: Values | None
    max_items: int | None
    title: str
    replay: bool
    paper: str | None
    k: int
    top_n: int
    split: Values
    category_counting: str
    group_targets: Any
    fairness: list[Values] | None
    relevant_from: float | None
    sweep_weights: list[float]
    outside_models: dict[str, str]
    models: dict[str, list[Instance[Model]]]
    shared_epochs: dict[str, int]
    rerankers: dict[str, list[Instance[Reranker]]]
    rules: dict[str, Rule]
    curves: dict[str, list[Instance[Reranker]]]
    outside_lists: dict[str, dict[str, str]]
    metrics: dict[str, Instance[Metric]]
    paired_tests: list[tuple[str, str]]
    needed_by: dict[str, str]
    places: dict[str, list[str]]

    @cached_property
    def inputs(self) -> Inputs:
        """These are the files and options that the dataset is read from."""
        return SOURCES[self.source].inputs(self.keys, f"results/{self.dataset}/data")

    @property
    def downloads(self) -> set[str]:
        """These are the inputs that the workflow would have to download."""
        own = self.own_paths.values()
        return {path for path in self.inputs.files.values() if path.startswith(DOWNLOADS)} - {*own}

    @property
    def own_paths(self) -> dict[str, str]:
        """These are the files and folders that the entry names, by key."""
        words = SOURCES[self.source].path_keys
        given = {key: getattr(self.keys, key) for key in words}
        return {key: path for key, path in given.items() if path and path not in words[key]}

    @property
    def targets(self) -> Values:
        """These are the keywords of `targets_of`."""
        return {
            key: getattr(self, key) for key in ("group_targets", "category_counting", "fairness")
        }

    def trials(self, model: str) -> dict[str, Instance[Model]]:
        """Name a grid's points by their settings, so that a wider grid trains only what is new."""
        return {
            f"trial-{hashlib.sha256(json.dumps(point.values, default=str).encode()).hexdigest()[:10]}": point
            for point in self.models[model]
        }

    def rerankers_of(self, model: str) -> list[str]:
        """Name the columns that a model's row has: the re-rankers, and other tools' lists for it."""
        outside = [name for name, files in self.outside_lists.items() if model in files]
        return [*self.rerankers, *outside]

    def rule(self, reranker: str) -> Rule:
        """Return a re-ranker's rule. One without a grid is measured too, if a limit names it."""
        return self.rules.get(reranker, Rule(builtin.ACCURACY, "higher"))

    @property
    def tuning_metrics(self) -> list[Instance[Metric]]:
        """These are measured at each point of a re-ranker's grid or curve."""
        named = [metric for rule in self.rules.values() for metric in rule.metrics]
        return [self.metrics[name] for name in dict.fromkeys([*builtin.STANDARD_METRICS, *named])]

    def weights_along(self, reranker: str) -> list[float]:
        """Return the weights along a re-ranker's curve, or none if the curve is its grid's."""
        return [] if reranker in self.rules else self.sweep_weights

    def resolved(self) -> Values:
        """Return every setting as plain values, for provenance."""
        plain = ("title", "replay", "paper", "columns", "k", "top_n", "split", "sweep_weights")
        return {
            **asdict(self.keys),
            **{key: getattr(self, key) for key in plain},
            "min_ratings": self.min_ratings,
            "max_items": self.max_items,
            **self.targets,
            "relevant_from": self.relevant_from,
            "candidates": self.outside_models,
            "reading": self.reading,
            "models": [point.spec for grid in self.models.values() for point in grid],
            "lists": self.outside_lists,
            "rerankers": [point.spec for grid in self.rerankers.values() for point in grid],
            "tuning": {name: str(rule) for name, rule in self.rules.items()},
            "paired_tests": self.paired_tests,
            "metrics": [instance.spec for instance in self.metrics.values()],
        }
