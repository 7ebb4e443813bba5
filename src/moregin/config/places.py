"""The file and the line of a fault in a config."""

import sys
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

import yaml

from moregin.core.errors import InputError, KeyedError

# Snakemake refuses a key of one letter, such as `k`, so that is passed on as `k_`.
KEY_PADDING = "_"


def check_yaml(path: Path) -> None:
    """Exit with an error that names the file and the line if the file is not valid YAML.

    Snakemake reads a config before any of our code runs, and its own error names neither.
    """
    try:
        yaml.compose(path.read_text(encoding="utf-8", errors="surrogateescape"), yaml.SafeLoader)
    except yaml.reader.ReaderError as error:
        line = path.read_text(encoding="utf-8", errors="replace")[: error.position].count("\n") + 1
        sys.exit(f"moregin: error: {path}, line {line}: this is not UTF-8 text; save it as UTF-8")
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        sys.exit(f"moregin: error: {path}, line {line}: not valid YAML: {error.problem}")


def refuse_repeated_keys(path: Path) -> None:
    """Refuse a key that is given twice, since YAML would silently let the last one win."""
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


def locate(error: KeyedError, files: Sequence[Path], typed_keys: Container[str] = ()) -> InputError:
    """Name the line in the file that holds most of the keys, or among equals in the last one.

    `typed_keys` come from the command line, and so from no file.
    """
    if error.keys and error.keys[0] in typed_keys:
        return InputError(f"--config: {error}")
    place, deepest = "config", 1
    for path in files:
        node = _tree(path)
        for depth, wanted in enumerate(error.keys, 1):
            key, node = _child(node, wanted)
            if key is not None and depth >= deepest:
                place, deepest = f"{path}, line {key.start_mark.line + 1}", depth
    return InputError(f"{place}: {error}")


def _child(node: Any, wanted: Any) -> tuple[Any, Any]:
    """Return the nodes of a key and of its value. An element of a list stands for both."""
    if isinstance(node, yaml.SequenceNode) and wanted in range(len(node.value)):
        return node.value[wanted], node.value[wanted]
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return next((pair for pair in pairs if pair[0].value == str(wanted)), (None, None))


def _tree(path: Path) -> Any:
    try:
        return yaml.compose(path.read_bytes(), yaml.SafeLoader)
    except yaml.YAMLError:
        return None  # JSON that is not YAML; Snakemake has read it
