"""This module lays one part of a config over another: a user's over ours, an entry over its `like`."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from moregin.datasets.sources import SOURCES
from moregin.errors import KeyedError, quoted, unknown

Values = dict[str, Any]
Layer = tuple[list[str], Values]  # The keys that lead to a part of the config, and that part.

REPLACED_WHOLE = ("group_targets", "tuning", "paired_tests")
SOURCE_OF_KEY = {
    key.name: module
    for module, source in SOURCES.items()
    for key in dataclasses.fields(source.keys)
    if key.name != "reading"  # This gathers keys that any entry may have.
}


def overlaid(base: Mapping[str, Any], top: Mapping[str, Any]) -> Values:
    """Merge mappings key by key. Those whose keys belong together are replaced whole."""
    merged = dict(base)
    for key, value in top.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = overlaid(base[key], value) if nested and key not in REPLACED_WHOLE else value
    return merged


def over_shipped(shipped: Values, given: Values) -> Values:
    """Lay a user's config over ours. An entry with another source inherits nothing from ours."""
    ours, theirs = dict(shipped.get("datasets", {})), {}
    for name, entry in given.get("datasets", {}).items():
        theirs[name] = _without_copied_keys(entry, ours.get(name, {}))
        if _changes_source(ours.get(name, {}), theirs[name]):
            del ours[name]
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


def merged_entry(layers: list[Layer]) -> Values:
    """Merge a dataset's layers. One that names another source drops the earlier source's keys."""
    entry: Values = {}
    for _, layer in layers:
        if _changes_source(entry, layer):
            entry = {key: value for key, value in entry.items() if key not in SOURCE_OF_KEY}
        entry = overlaid(entry, layer)
    return entry


def sources_named(entry: Values) -> set[str]:
    """Return the sources of which an entry sets a key."""
    return {SOURCE_OF_KEY[key] for key in entry.keys() & SOURCE_OF_KEY if entry[key] is not None}


def place_of(key: str, layers: list[Layer]) -> list[str]:
    """Return the path of keys at which a merged entry got its value for a key."""
    return [*next((at for at, layer in reversed(layers) if key in layer), layers[-1][0]), key]


def _changes_source(base: Values, top: Values) -> bool:
    earlier, later = sources_named(base), sources_named(top)
    return bool(earlier and later and earlier != later)


def _start(name: str, theirs: Mapping[str, Values], merged: Mapping[str, Values]) -> Values:
    """Return a user's entry over those that it is `like`, without our entry of the same name."""
    datasets = {**merged, name: theirs[name]}
    try:
        return merged_entry([([], datasets[one]) for one in lineage(name, datasets)])
    except KeyedError:
        return {}  # This is reported if the entry is run.


def _without_copied_keys(entry: Values, shipped: Values) -> Values:
    """Drop what an edited copy of our config still says of a source that it no longer uses."""

    def copied(key: str) -> bool:
        words = SOURCES[SOURCE_OF_KEY[key]].path_keys.get(key, ())
        return entry[key] == shipped.get(key) or entry[key] in words

    own = {
        key: value for key, value in entry.items() if key not in SOURCE_OF_KEY or not copied(key)
    }
    return own if len(sources_named(entry)) > len(sources_named(own)) == 1 else entry
