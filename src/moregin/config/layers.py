"""The layers of a config: a user's over ours, and an entry over its `like`."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from moregin.config import protocols
from moregin.config.model import Shared
from moregin.core.errors import KeyedError, quoted, unknown
from moregin.datasets.sources import SOURCES

Values = dict[str, Any]
Layer = tuple[list[str], Values]  # The keys that lead to a part of the config, and that part.

REPLACED_WHOLE = ("group_targets", "tuning", "paired_tests")
# `reading` gathers keys that any entry may have.
KEYS_OF_SOURCE = {
    module: {key.name for key in dataclasses.fields(source.keys)} - {"reading"}
    for module, source in SOURCES.items()
}
SOURCE_KEYS = set[str]().union(*KEYS_OF_SOURCE.values())


def overlaid(base: Mapping[str, Any], top: Mapping[str, Any]) -> Values:
    """Merge mappings key by key. Those whose keys belong together are replaced whole."""
    merged = dict(base)
    for key, value in top.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = overlaid(base[key], value) if nested and key not in REPLACED_WHOLE else value
    return merged


def over_shipped(shipped: Values, given: Values) -> Values:
    """Lay a user's config over ours. An entry with another source inherits nothing from ours."""
    theirs = given.get("datasets", {})
    ours = {
        name: entry
        for name, entry in shipped.get("datasets", {}).items()
        if not _changes_source(entry, theirs.get(name, {}))
    }
    merged = overlaid(ours, theirs)
    for name in ours.keys() & theirs.keys():
        if theirs[name].get("like") and _changes_source(ours[name], _start(name, theirs, merged)):
            del ours[name]
    return overlaid(shipped | {"datasets": ours}, given | {"datasets": theirs})


def lineage(name: str, datasets: Mapping[str, Values]) -> list[str]:
    """Return the entries that a dataset starts from through `like`, the earliest first, and itself."""
    names = [name]
    while parent := datasets[names[0]].get("like"):
        at = ["datasets", names[0], "like"]
        if parent not in datasets:
            raise KeyedError(at, unknown("dataset", parent, datasets))
        if parent in names:
            raise KeyedError(at, f"{quoted(names)} start from one another, in a circle")
        names.insert(0, parent)
    return names


def dataset_layers(name: str, config: Values) -> list[Layer]:
    """Return a dataset's layers from the lowest: its protocol, the shared keys, and its entries."""
    layers: list[Layer] = [([], {key: config[key] for key in config.keys() & Shared.model_fields})]
    datasets = config["datasets"]
    layers += [(["datasets", entry], datasets[entry]) for entry in lineage(name, datasets)]
    protocol, known = merged_entry(layers).get("protocol", protocols.DEFAULT), config["protocols"]
    if protocol not in known:
        raise KeyedError(key_path("protocol", layers), unknown("protocol", protocol, known))
    return [(["protocols", protocol], known[protocol]), *layers]


def merged_entry(layers: list[Layer]) -> Values:
    """Merge a dataset's layers. One that names another source drops the earlier source's keys."""
    entry: Values = {}
    for _, layer in layers:
        if _changes_source(entry, layer):
            entry = {key: value for key, value in entry.items() if key not in SOURCE_KEYS}
        entry = overlaid(entry, layer)
    return entry


def source_named(*entries: Values) -> str | None:
    """Return the first source that has all the sources' keys which these entries set, if any."""
    keys = set[str]().union(*map(_source_keys, entries))
    return next((name for name, own in KEYS_OF_SOURCE.items() if keys and keys <= own), None)


def key_path(key: str, layers: list[Layer]) -> list[str]:
    """Return the path of keys at which a merged entry got its value for a key."""
    return [*next((at for at, layer in reversed(layers) if key in layer), layers[-1][0]), key]


def _source_keys(entry: Values) -> set[str]:
    return {key for key in entry.keys() & SOURCE_KEYS if entry[key] is not None}


def _changes_source(base: Values, top: Values) -> bool:
    return bool(_source_keys(base)) and source_named(base, top) != source_named(base)


def _start(name: str, theirs: Mapping[str, Values], merged: Mapping[str, Values]) -> Values:
    """Return a user's entry over those that it is `like`, without our entry of the same name."""
    datasets = {**merged, name: theirs[name]}
    try:
        return merged_entry([([], datasets[entry]) for entry in lineage(name, datasets)])
    except KeyedError:
        return {}  # Reported if the entry is run.
