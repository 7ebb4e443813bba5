"""This module resolves a dataset's entry in the config into an experiment."""

import itertools
from collections.abc import Collection
from dataclasses import fields, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any

from moregin.components import Model, Reranker, builtin
from moregin.components.loading import Instance
from moregin.components.needs import needed_columns
from moregin.components.settings import checked_model, validated
from moregin.datasets.sources import SOURCES
from moregin.errors import KeyedError, quoted, unknown
from moregin.files.reading import SETTINGS as READING_KEYS
from moregin.metrics.disparity import entry_metrics
from moregin.metrics.evaluation import with_threshold
from moregin.paper.departures import printed_cells_of
from moregin.pipeline import layers as layering
from moregin.pipeline import outside
from moregin.pipeline.config import Entry, Protocol
from moregin.pipeline.experiment import Experiment
from moregin.pipeline.grids import curves_of, rules_of
from moregin.pipeline.instances import Instances
from moregin.pipeline.layers import Layer, Values
from moregin.pipeline.metric_names import metrics_of

REPLAY_CAVEAT = "replays a run with known faults; no baseline for new work"


def experiment_of(name: str, config: Values, elliot_models: Collection[str] = ()) -> Experiment:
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
    outside.check_candidates(entry.candidates, config["models"], layers)
    outside.check_lists(
        entry.lists, [*config["models"], *entry.candidates], config["rerankers"], layers
    )

    instances = Instances(layers, elliot_models)
    instances.check_all()
    rerankers = {name: instances.grid(Reranker, name) for name in config["rerankers"]}
    metrics = metrics_of(instances, [*builtin.STANDARD_METRICS, *config["metrics"]], entry.k)
    metrics |= {one.name: one for one in entry_metrics(entry.fairness, entry.group_targets)}
    models = {model: instances.grid(Model, model) for model in config["models"]}
    shared_rule = layering.place_of("tuning", layers), given.get("tuning", {})
    rules = rules_of(
        rerankers, {one: instances.tuning(one) or shared_rule for one in rerankers}, metrics
    )
    outside.refuse_tuning(entry.candidates, rules, layers)
    # A standard metric is left out if its column is absent, unless the config names it.
    named = [*config["metrics"], *(metric for rule in rules.values() for metric in rule.metrics)]
    grids: list[Any] = [*models.values(), *rerankers.values(), [metrics[one] for one in named]]
    weights = sorted(entry.sweep_weights)
    curves = partial(curves_of, weights=weights, place=layering.place_of("sweep_weights", layers))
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
        min_ratings=entry.min_ratings and entry.min_ratings.model_dump(by_alias=True),
        max_items=entry.max_items,
        k=entry.k,
        top_n=entry.top_n,
        split=entry.split.model_dump(by_alias=True),
        **{key: getattr(entry, key) for key in ("category_counting", "group_targets", "fairness")},
        relevant_from=entry.relevant_from,
        sweep_weights=weights,
        outside_models=entry.candidates,
        models=models,
        shared_epochs=_shared_epochs(models, shared),
        rerankers=rerankers,
        rules=rules,
        # The `sweep` target draws a curve even if `rerankers` holds none that has one.
        curves=curves(rerankers)
        or curves({one: instances.grid(Reranker, one)[:1] for one in builtin.ADDRESSES[Reranker]}),
        outside_lists=entry.lists,
        metrics={key: with_threshold(one, entry.relevant_from) for key, one in metrics.items()},
        paired_tests=_pairs(entry.paired_tests, [*rerankers, *entry.lists], layers),
        needed_by=needed_columns(itertools.chain(*grids), entry.fairness, entry.group_targets),
        places={key: layering.place_of(key, layers) for key in ("columns", *Protocol.model_fields)},
    )


def _pairs(
    rivals: dict[str, list[str]], rerankers: list[str], layers: list[Layer]
) -> list[tuple[str, str]]:
    pairs = [(name, rival) for name, own in rivals.items() for rival in own]
    for name in itertools.chain(*pairs):
        if name not in rerankers:
            place = layering.place_of("paired_tests", layers)
            raise KeyedError(place, unknown("re-ranker of this run", name, rerankers))
    return pairs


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


def _shared_epochs(models: dict[str, list[Instance[Model]]], shared: Values) -> dict[str, int]:
    epochs = {}
    for name, (first, *_) in models.items():
        if first.component.each_epoch:
            given = shared.get("settings", {}).get(name, {}).get("epochs", [])
            options = given if isinstance(given, list) else [given]
            points = [{"epochs": option} for option in options] or [{}]
            epochs[name] = max(validated(first.component.settings, one)["epochs"] for one in points)
    return epochs
