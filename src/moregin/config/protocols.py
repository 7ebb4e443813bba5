"""Protocols: the named sets of defaults in the shipped config.yaml."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from moregin import SNAKEFILE
from moregin.core.errors import KeyedError, unknown

WORKFLOW_ROOT = Path(SNAKEFILE).parent
DEFAULT = "standard"


def shipped_protocol(name: str) -> Mapping[str, Any]:
    """Return the keys of a protocol, as a config would give them."""
    if not isinstance(name, str) or name not in _shipped():
        raise KeyedError(["protocol"], unknown("protocol", name, _shipped()))
    return _shipped()[name]


@cache
def _shipped() -> dict[str, Mapping[str, Any]]:
    return yaml.safe_load((WORKFLOW_ROOT / "config.yaml").read_bytes())["protocols"]
