"""An experiment is one dataset with every setting resolved."""

import hashlib
import itertools
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, is_dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from moregin.components import Metric, Model, Reranker, builtin
from moregin.components.loading import Instance
from moregin.components.settings import checked_model, validated
from moregin.datasets.source import DOWNLOADS, Inputs
from moregin.datasets.sources import SOURCES
from moregin.errors import KeyedError, quoted
from moregin.paper.departures import printed_cells_of
from moregin.pipeline import layers as layering
from moregin.pipeline.config import Entry, Protocol
from moregin.pipeline.instances import KIND_OF_BUILTIN, Instances
from moregin.pipeline.layers import Layer, Values

REPLAY_CAVEAT = "replays a run with known faults; no baseline for new work"


@dataclass(frozen=True)
class Experiment:
    """This is what the config says of one dataset, or of one of its sensitivity variants.

    Attributes:
        name: Its results lie in this folder.
        dataset: Its ratings are joined in this folder.
        split_from: It uses the split and the candidates of this experiment.
        lineage: These are the entries that it starts from through `like`, and its own.
        source: This module reads it, from the entry's `keys`.
        paper: These printed cells are shown beside its own.
        models: Each name has an instance for every point of its grid.
        shared_epochs: These are the models' epochs before any dataset's entry overrides them.
        curves: These re-rankers are run at each of `sweep_weights`.
    """

    name: str
    dataset: str
    split_from: str
    lineage: list[str]
    source: str
    keys: Any
    columns: Values
    title: str
    replay: bool
    paper: str | None
    k: int
    top_n: int
    split: Values
    category_counting: str
    group_targets: Any
    sweep_weights: list[float]
    outside_models: dict[str, str]
    models: dict[str, list[Instance[Model]]]
    shared_epochs: dict[str, int]
    rerankers: dict[str, Instance[Reranker]]
    curves: dict[str, Instance[Reranker]]
    metrics: dict[str, Instance[Metric]]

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
        return {"group_targets": self.group_targets, "category_counting": self.category_counting}

    def trials(self, model: str) -> dict[str, Instance[Model]]:
        """Name a grid's points by their settings, so that a wider grid trains only what is new."""
        return {
            f"trial-{hashlib.sha256(json.dumps(point.values, default=str).encode()).hexdigest()[:10]}": point
            for point in self.models[model]
        }

    def resolved(self) -> Values:
        """Return every setting as plain values, for provenance."""
        plain = ("title", "replay", "paper", "columns", "k", "top_n", "split", "sweep_weights")
        return {
            **asdict(self.keys),
            **{key: getattr(self, key) for key in plain},
            **self.targets,
            "candidates": self.outside_models,
            "models": [point.spec for grid in self.models.values() for point in grid],
            "rerankers": [instance.spec for instance in self.rerankers.values()],
            "metrics": [instance.spec for instance in self.metrics.values()],
        }


def experiment_of(name: str, config: Values) -> Experiment:
    """Resolve a dataset's entry in a validated config, which holds only the keys that were given."""
    lineage = layering.lineage(name, config["datasets"])
    shared = {key: config[key] for key in config.keys() & Protocol.model_fields}
    layers: list[Layer] = [([], shared)]
    layers += [(["datasets", one], config["datasets"][one]) for one in lineage]
    given = layering.merged_entry(layers)
    source, keys = _source_of(name, given, layers)
    entry = checked_model(Entry, {key: given[key] for key in given.keys() - layering.SOURCE_OF_KEY})
    if entry.k > entry.top_n:
        raise KeyedError(
            layering.place_of("k", layers), f"{entry.k} is more than top_n, {entry.top_n}"
        )
    _check_outside_models(entry.candidates, config["models"], layers)

    instances = Instances(layers)
    instances.check_all()
    rerankers = instances.one_each(Reranker, config["rerankers"])
    _check_curves(
        rerankers.values(), entry.sweep_weights, layering.place_of("sweep_weights", layers)
    )
    caveats = filter(None, [SOURCES[source].caveat, entry.replay and REPLAY_CAVEAT])
    return Experiment(
        name=name,
        dataset=name,
        split_from=name,
        lineage=lineage,
        source=source,
        keys=keys,
        columns=given.get("columns", {}),
        title=(config["datasets"][name].get("title") or name)
        + "".join(f" ({caveat})" for caveat in caveats),
        replay=entry.replay,
        paper=given.get("paper", printed_cells_of(keys)),
        k=entry.k,
        top_n=entry.top_n,
        split=entry.split.model_dump(by_alias=True),
        **{key: getattr(entry, key) for key in ("category_counting", "group_targets")},
        sweep_weights=sorted(entry.sweep_weights),
        outside_models=entry.candidates,
        models=(models := {model: instances.grid(Model, model) for model in config["models"]}),
        shared_epochs=_shared_epochs(models, shared),
        rerankers=rerankers,
        curves=_curves(rerankers)
        or _curves(instances.one_each(Reranker, builtin.ADDRESSES[Reranker])),
        metrics=instances.one_each(
            Metric, dict.fromkeys([*builtin.STANDARD_METRICS, *config["metrics"]])
        ),
    )


def _source_of(name: str, entry: Values, layers: list[Layer]) -> tuple[str, Any]:
    named = layering.sources_named(entry)
    if len(named) != 1:
        first_keys = [f"`{next(iter(vars(source.keys())))}`" for source in SOURCES.values()]
        cause = f"give one of {', '.join(first_keys)} or `like`, and no keys of another source"
        raise KeyedError(["datasets", name], cause)
    (module,) = named
    source = SOURCES[module]
    keys = source.keys(**_values_for(source.keys, entry))
    for key, words in source.path_keys.items():
        path = getattr(keys, key)
        if path is not None and path not in words and not (path and Path(path).exists()):
            others = f"; it may also be {quoted(words)}" if words else ""
            raise KeyedError(layering.place_of(key, layers), f"no such file: {path}{others}")
    try:
        source.inputs(keys, "")
    except KeyedError as error:
        raise KeyedError(["datasets", name, *error.keys], error.cause) from None
    return module, keys


def _values_for(keys: Any, entry: Values) -> Values:
    """Take a source's keys from an entry. One that is a dataclass gets its defaults filled in."""
    types: dict[str, Any] = {key.name: key.type for key in fields(keys) if key.name in entry}
    return {
        name: kind(**entry[name]) if is_dataclass(kind) else entry[name]  # type: ignore[operator]
        for name, kind in types.items()
    }


def _check_outside_models(files: dict[str, str], models: list[str], layers: list[Layer]) -> None:
    for name, path in files.items():
        at = next(at for at, layer in reversed(layers) if name in layer.get("candidates", {}))
        if name in models or KIND_OF_BUILTIN.get(name) is Model:
            raise KeyedError([*at, "candidates", name], "another model has this name")
        if not Path(path).is_file():
            raise KeyedError([*at, "candidates", name], f"no such file: {path}")


def _shared_epochs(models: dict[str, list[Instance[Model]]], shared: Values) -> dict[str, int]:
    epochs = {}
    for name, (first, *_) in models.items():
        if first.component.each_epoch:
            given = shared.get("settings", {}).get(name, {}).get("epochs", [])
            options = given if isinstance(given, list) else [given]
            points = [{"epochs": option} for option in options] or [{}]
            epochs[name] = max(validated(first.component.settings, one)["epochs"] for one in points)
    return epochs


def _check_curves(
    rerankers: Iterable[Instance[Reranker]], weights: list[float], place: list[str]
) -> None:
    for instance, weight in itertools.product(rerankers, weights):
        if swept := instance.component.swept:
            try:
                validated(instance.component.settings, {**instance.values, swept: weight})
            except KeyedError as error:
                cause = f"{instance} cannot be swept through `sweep_weights`: {error}"
                raise KeyedError(place, cause) from None


def _curves(rerankers: dict[str, Instance[Reranker]]) -> dict[str, Instance[Reranker]]:
    """Keep the re-rankers that have a curve. Those that differ only along it share the first's."""
    curves: dict[str, Instance[Reranker]] = {}
    for instance in rerankers.values():
        if swept := instance.component.swept:
            others = {key: value for key, value in instance.values.items() if key != swept}
            curves.setdefault(repr([instance.use, others]), replace(instance, values=others))
    return {curve.name: curve for curve in curves.values()}
