"""This module turns what a user writes for a component into an instance with checked settings."""

from collections.abc import Callable, Mapping
from typing import Any

from moregin.components import builtin
from moregin.components.loading import Instance, Kind, load
from moregin.components.settings import validated
from moregin.errors import InputError, quoted

Use = str | Callable[..., Any]


def instance_of(
    kind: type[Kind], use: Use, settings: Mapping[str, Any] | None = None
) -> Instance[Kind]:
    """Make an instance of a built-in name in any letter case, of an address, or of a function."""
    name = name_of(kind, use)
    found = use if callable(use) or ":" in use else builtin.ADDRESSES[kind][name]
    component = load(kind, found)
    values = validated(component.settings, settings or {})
    return Instance(name, name if callable(found) else found, component, values)


def name_of(kind: type[Kind], use: Use) -> str:
    """Return the name that a component has where the user gives it none."""
    if callable(use):
        return getattr(use, "__name__", type(use).__name__)
    if isinstance(use, str) and ":" in use:
        return use.rpartition(":")[2]
    for name in builtin.ADDRESSES[kind]:
        if name.lower() == str(use).lower():
            return name
    raise InputError(
        f"the {kind.noun} {use!r} is not one of {quoted(builtin.ADDRESSES[kind], 30)}, nor "
        "FILE.py:NAME or MODULE:NAME"
    )
