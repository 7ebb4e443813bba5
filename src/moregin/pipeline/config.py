"""Checking the config's shape. A fault names the file, the line and the key."""

import difflib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from moregin.errors import InputError, quoted

NUMERIC_KEYS = ("seeds", "k", "top_n", "sweep_weights", "group_targets")


class ConfigError(InputError):
    """A fault at a path of keys; `locate` adds the file and the line."""

    def __init__(self, keys: Sequence[Any], cause: str) -> None:
        super().__init__(f"{'.'.join(map(str, keys))}: {cause}" if keys else cause)
        self.keys = list(keys)


def with_numbers(value: Any, numeric: bool = False) -> Any:
    """Numbers for text where numbers belong: `--config seeds=[1,2]` gives text, as does 1e-3."""
    if isinstance(value, Mapping):
        return {
            key: with_numbers(held, numeric or key in NUMERIC_KEYS) for key, held in value.items()
        }
    if isinstance(value, list):
        return [with_numbers(held, numeric) for held in value]
    if numeric and isinstance(value, str) and re.fullmatch(r"\d*\.?\d+(e-?\d+)?", value):
        return int(value) if value.isdecimal() else float(value)
    return value


def check_shape(config: Mapping[str, Any], schema_path: Path) -> None:
    schema = yaml.safe_load(schema_path.read_text(encoding="utf-8"))
    error = next(jsonschema.Draft202012Validator(schema).iter_errors(config), None)
    if error is None:
        return
    keys = list(error.absolute_path)
    rule: Any = error.schema
    given: Any = error.instance
    if error.validator == "additionalProperties":
        key = next(key for key in given if key not in rule["properties"])
        raise ConfigError([*keys, key], unknown("key", key, list(rule["properties"])))
    if "description" in rule and rule is not schema:
        raise ConfigError(keys, f"{given!r} must be {rule['description']}")
    raise ConfigError(keys, error.message)


def unknown(what: str, name: object, known: list[str]) -> str:
    by_lower = {option.lower(): option for option in known}
    close = difflib.get_close_matches(str(name).lower(), by_lower, 1)
    advice = f"did you mean {by_lower[close[0]]!r}?" if close else f"there are {quoted(known, 20)}"
    return f"unknown {what} {name!r}; {advice}"


def refuse_repeated_keys(path: Path) -> None:
    """YAML would let the last of them win, silently."""
    pending, visited = [_tree(path)], set()
    while pending:
        node = pending.pop()
        if isinstance(node, yaml.MappingNode) and id(node) not in visited:
            visited.add(id(node))
            seen = set()
            for key, value in node.value:
                if str(key.value) in seen:
                    line = key.start_mark.line + 1
                    raise InputError(f"{path}, line {line}: the key {key.value!r} is given twice")
                seen.add(str(key.value))
                pending.append(value)


def locate(error: ConfigError, files: Sequence[Path]) -> InputError:
    """In the file that holds most of the keys; among equals, the one that overrides."""
    place, deepest = "config", 1
    for path in files:
        node = _tree(path)
        for depth, wanted in enumerate(error.keys, 1):
            pairs = node.value if isinstance(node, yaml.MappingNode) else []
            key, node = next((pair for pair in pairs if pair[0].value == str(wanted)), (None, None))
            if key is not None and depth >= deepest:
                place, deepest = f"{path}, line {key.start_mark.line + 1}", depth
    return InputError(f"{place}: {error}")


def _tree(path: Path) -> Any:
    try:
        return yaml.compose(path.read_bytes(), yaml.SafeLoader)
    except yaml.YAMLError:
        return None  # JSON that is not YAML; Snakemake has read it
