"""Writes config-keys.md from the config's JSON schema."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, asdict, fields, is_dataclass
from pathlib import Path
from typing import Any

import yaml

from moregin.components import builtin
from moregin.config import protocols
from moregin.config.layers import SOURCE_KEYS
from moregin.config.model import Shared
from moregin.config.schema import json_schema
from moregin.datasets.sources import SOURCES
from moregin.files.reading import SETTINGS as READING_KEYS

Schema = Mapping[str, Any]

SCHEMA = json_schema()
SHIPPED = yaml.safe_load((protocols.WORKFLOW_ROOT / "config.yaml").read_bytes())
TYPES = {
    "integer": "whole number",
    "number": "number",
    "string": "text",
    "boolean": "`true` or `false`",
}


def page() -> Iterator[str]:
    """Yield the lines of the page."""
    top, entry = SCHEMA["properties"], SCHEMA["$defs"]["DatasetEntry"]["properties"]
    shared = {key: top[key] for key in Shared.model_fields}
    yield "<!-- `make docs` writes this page from the code. -->\n"
    yield "# Config keys\n"
    yield "Every key of the config. `moregin schema` prints the same as a JSON schema. Where the"
    yield "protocols differ in a default, each one's is given.\n"
    yield "## Keys of the run\n"
    yield from table({key: top[key] for key in top if key not in shared}, {"": SHIPPED})
    yield "## Keys that datasets share\n"
    yield "These apply to all datasets, and a dataset's entry can override them.\n"
    yield from table(shared, SHIPPED["protocols"])
    yield from entry_sections({key: entry[key] for key in entry if key not in shared})
    yield from component_sections(top["settings"]["properties"])


def entry_sections(keys: dict[str, Schema]) -> Iterator[str]:
    """Yield a table for each source, one for the reading settings, and one for the other keys."""
    yield "## A dataset's entry\n"
    yield "An entry has the keys of one source, or is `like` another entry.\n"
    for source in SOURCES.values():
        defaults = {
            key.name: asdict(key.default) if is_dataclass(key.default) else key.default
            for key in fields(source.keys)
            if key.default is not MISSING
        }
        yield f"### With `{next(iter(defaults))}`\n"
        yield from table({key: keys[key] for key in defaults}, {"": defaults})
    keys = {key: schema for key, schema in keys.items() if key not in SOURCE_KEYS}
    yield "### How files are read\n"
    yield "Each holds for all files, or by table, as in `encoding: {items: cp1252}`.\n"
    yield from table({key: keys.pop(key) for key in READING_KEYS}, {"": {}})
    yield "### In any entry\n"
    yield from table(keys, {"": {}})


def component_sections(components: Mapping[str, Schema]) -> Iterator[str]:
    """Yield the settings of each built-in component. Those with the same share a table."""
    for kind, names in builtin.ADDRESSES.items():
        yield f"## Settings of {kind.noun}s\n"
        yield "These stand under `settings` and the component's name.\n"
        names_by_table: dict[str, list[str]] = {}
        for name in names:
            # A rule of a re-ranker's own has the keys of the shared `tuning`.
            keys = {k: v for k, v in components[name]["properties"].items() if k != "tuning"}
            layers = {
                protocol: values["settings"].get(name, {})
                for protocol, values in SHIPPED["protocols"].items()
            }
            text = "\n".join(table(keys, layers)) if keys else "No settings.\n"
            names_by_table.setdefault(text, []).append(name)
        for text, alike in names_by_table.items():
            yield f"### {', '.join(alike)}\n\n{text}"


def table(keys: Mapping[str, Schema], layers: Mapping[str, Any]) -> Iterator[str]:
    """Yield a table of keys. Each of `layers` holds values that override the schema's defaults."""
    yield "| Key | Values | Default | Meaning |\n|---|---|---|---|"
    yield from rows(keys, layers, "")
    yield ""


def rows(keys: Mapping[str, Schema], layers: Mapping[str, Any], prefix: str) -> Iterator[str]:
    """Yield a row for each key, and after it those of the keys that it holds."""
    for key, schema in keys.items():
        values = {name: layer.get(key, schema.get("default")) for name, layer in layers.items()}
        mark, inner = inner_keys(schema)
        has_own_section = key in ("datasets", "protocols", "settings")
        default = "" if inner or has_own_section else default_words(values)
        yield f"| `{prefix}{key}` | {type_words(schema)} | {default} | {schema['description']} |"
        if inner:
            held = {name: value or {} for name, value in values.items()}
            yield from rows(inner, held, f"{prefix}{key}{mark}.")


def inner_keys(schema: Schema) -> tuple[str, Mapping[str, Schema]]:
    """Return the fixed keys of a mapping, or else "[]" and those of a list's mappings."""
    for option in schema.get("anyOf", [schema]):
        if reference := option.get("items", option).get("$ref"):
            definition = SCHEMA["$defs"][reference.rpartition("/")[2]]
            return "[]" if "items" in option else "", definition["properties"]
    return "", {}


def type_words(schema: Schema) -> str:
    """Say which values a schema allows, leaving out null, and a grid of the same values."""
    if options := schema.get("anyOf"):
        is_grid = options[-1] == {"type": "array", "items": options[0], "minItems": 1}
        shown = options[:1] if is_grid else options
        return ", or ".join(type_words(option) for option in shown if option.get("type") != "null")
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if schema.get("type") == "array":
        return f"list ({type_words(schema['items'])})"
    if choices := schema.get("propertyNames", {}).get("enum"):
        return f"mapping with any of {type_words({'enum': choices})}"
    if schema.get("type") == "object" or "$ref" in schema:
        return "mapping"
    words = TYPES.get(schema.get("type"), "")
    if "minimum" in schema:
        return f"{words} from {schema['minimum']:,.10g} to {schema['maximum']:,.10g}"
    return words


def code(text: str) -> str:
    """Mark text as code. A bare `|` would end the table's cell."""
    return "<code>&#124;</code>" if text == "|" else f"`{text}`"


def default_words(by_protocol: Mapping[str, Any]) -> str:
    """Give a default once, or for each protocol if they differ."""
    texts = {
        name: "" if value is None else code(json.dumps(value).replace('"', ""))
        for name, value in by_protocol.items()
    }
    first, *others = by_protocol.values()
    if all(value == first for value in others):
        return next(iter(texts.values()))
    return "<br>".join(f"{name}: {text or 'none'}" for name, text in texts.items())


if __name__ == "__main__":
    Path(__file__).with_name("config-keys.md").write_text("\n".join(page()), encoding="utf-8")
