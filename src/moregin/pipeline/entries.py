"""This module resolves a dataset's entry in the config into an experiment."""

import itertools
from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from moregin.components import Metric, Model, Reranker, builtin
from moregin.components.loading import Instance
from moregin.components.needs import needed_columns
from moregin.components.settings import checked_model, validated
from moregin.datasets.sources import SOURCES
from moregin.errors import KeyedError, quoted
from moregin.files.reading import SETTINGS as READING_KEYS
from moregin.metrics.disparity import entry_metrics
from moregin.metrics.evaluation import with_threshold
from moregin.paper.departures import printed_cells_of
from moregin.pipeline import layers as layering
from moregin.pipeline.config import Entry, Protocol
from moregin.pipeline.experiment import Experiment
from moregin.pipeline.instances import KIND_OF_BUILTIN, Instances
from moregin.pipeline.layers import Layer, Values

REPLAY_CAVEAT = "replays a run with known faults; no baseline for new work"


def experiment_of(name: str, config: Values) -> Experiment:
    """Resolve a dataset's entry in a validated config, which holds only the keys that were given."""
    lineage = layering.lineage(name, config["datasets"])
    shared = {key: config[key] for key in config.keys() & Protocol.model_fields}
    layers: list[Layer] = [([], shared)]
    layers += [(["datasets", one], config["datasets"][one]) for one in lineage]
    given = layering.merged_entry(layers)
    reading = {key: given[key] for key in READING_KEYS if key in given}
    source, keys = _source_of(name, given | {"reading": reading}, layers)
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
    metrics = instances.one_each(Metric, [*builtin.STANDARD_METRICS, *config["metrics"]])
    needed_by = needed_columns(
        [*rerankers.values(), *(metrics[metric] for metric in config["metrics"])],
        entry.fairness,
        entry.group_targets,
    )
    metrics |= {one.name: one for one in entry_metrics(entry.fairness, entry.group_targets)}
    models = {model: instances.grid(Model, model) for model in config["models"]}
    caveats = filter(None, [SOURCES[source].caveat, entry.replay and REPLAY_CAVEAT])
    return Experiment(
        name=name,
        dataset=name,
        split_from=name,
        lineage=lineage,
        source=source,
        keys=keys,
        reading=reading,
        columns=given.get("columns", {}),
        title=(config["datasets"][name].get("title") or name)
        + "".join(f" ({caveat})" for caveat in caveats),
        replay=entry.replay,
        paper=given.get("paper", printed_cells_of(keys)),
        k=entry.k,
        top_n=entry.top_n,
        split=entry.split.model_dump(by_alias=True),
        **{key: getattr(entry, key) for key in ("category_counting", "group_targets", "fairness")},
        relevant_from=entry.relevant_from,
        sweep_weights=sorted(entry.sweep_weights),
        outside_models=entry.candidates,
        models=models,
        shared_epochs=_shared_epochs(models, shared),
        rerankers=rerankers,
        curves=_curves(rerankers)
        or _curves(instances.one_each(Reranker, builtin.ADDRESSES[Reranker])),
        metrics={key: with_threshold(one, entry.relevant_from) for key, one in metrics.items()},
        needed_by=needed_columns(itertools.chain(*models.values())) | needed_by,
        places={key: layering.place_of(key, layers) for key in ("columns", *Protocol.model_fields)},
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
        if not Path(path).exists():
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
