"""This module turns what a user writes for a component into an instance with checked settings."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, cast

from moregin.components import Metric, builtin
from moregin.components.cutoffs import at_cutoff, split_cutoff
from moregin.components.loading import Instance, Kind, load
from moregin.components.settings import validated
from moregin.errors import InputError, quoted

Use = str | Callable[..., Any]


def instance_of(
    kind: type[Kind], use: Use, settings: Mapping[str, Any] | None = None
) -> Instance[Kind]:
    """Make an instance of a built-in name in any letter case, of an address, or of a function.

    A metric's name or address may end in a cut-off, as in `recall@5`.
    """
    use, cutoff = _split(kind, use)
    name = name_of(kind, use)
    found = use if callable(use) or ":" in use else builtin.ADDRESSES[kind][name]
    component = load(kind, found)
    values = validated(component.settings, settings or {})
    instance: Instance[Any] = Instance(name, name if callable(found) else found, component, values)
    return cast(Instance[Kind], at_cutoff(instance, cutoff))


def named_metric(
    name: str, use: Use, settings: Mapping[str, Mapping[str, Any]]
) -> Instance[Metric]:
    """Make a metric under a name, which may give it a cut-off.

    `settings` are by name. Those of `recall` hold for `recall@5` too, unless it has its own.
    """
    plain, cutoff = split_cutoff(name)
    metric = instance_of(Metric, use, {**settings.get(plain, {}), **settings.get(name, {})})
    if metric.cutoff is None:
        metric = at_cutoff(metric, cutoff)
    elif cutoff not in (None, metric.cutoff):
        raise InputError(f"metrics: {use!r} cannot be called {name!r}, which names another cut-off")
    return replace(metric, name=name)


def name_of(kind: type[Kind], use: Use) -> str:
    """Return the name that a component has where the user gives it none."""
    plain, cutoff = _split(kind, use)
    if cutoff:
        return f"{name_of(kind, plain)}@{cutoff}"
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


def _split(kind: type[Kind], use: Use) -> tuple[Use, int | None]:
    return split_cutoff(use) if kind is Metric and isinstance(use, str) else (use, None)
