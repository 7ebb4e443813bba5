"""Instances with checked settings, from what a user writes for a component."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, cast

from moregin.components import Metric, Model, builtin
from moregin.components.cutoffs import at_cutoff, split_cutoff
from moregin.components.grids import grid_points
from moregin.components.loading import Instance, Kind, is_builtin, load
from moregin.components.settings import validated
from moregin.core.errors import InputError, quoted

Use = str | Callable[..., Any]
ByName = Mapping[str, Mapping[str, Any]]  # The settings of several components.


def resolve_instance(
    kind: type[Kind],
    use: Use,
    settings: Mapping[str, Any] | None = None,
    defaults: ByName | None = None,
) -> Instance[Kind]:
    """Make an instance of a built-in name in any letter case, of an address, or of a function.

    A metric's name or address may end in a cut-off, as in `recall@5`. `defaults` are a protocol's
    settings.
    """
    instance = _unchecked(kind, use, settings, defaults or {})
    return replace(instance, values=validated(instance.component.settings, instance.values))


def resolve_grid(
    use: Use, settings: Mapping[str, Any] | None, defaults: ByName
) -> list[Instance[Model]]:
    """Make an instance for each point of a built-in model's grid. A function's lists are values."""
    model = _unchecked(Model, use, settings, defaults)
    if not is_builtin(model.use):
        return [replace(model, values=validated(model.component.settings, model.values))]
    points = grid_points(model.component.settings, model.values)
    return [replace(model, values=point) for point in points]


def _unchecked(
    kind: type[Kind], use: Use, settings: Mapping[str, Any] | None, defaults: ByName
) -> Instance[Kind]:
    settings = {} if settings is None else settings
    if not isinstance(settings, Mapping) or not all(isinstance(key, str) for key in settings):
        raise InputError(f"settings: {settings!r} should be a mapping of names to values")
    use, cutoff = _split(kind, use)
    name, values = default_name(kind, use), dict(settings)
    if isinstance(use, str) and ":" not in use:
        use, values = builtin.ADDRESSES[kind][name], {**defaults.get(name, {}), **values}
    instance: Instance[Any] = Instance(
        name, name if callable(use) else use, load(kind, use), values
    )
    return cast(Instance[Kind], at_cutoff(instance, cutoff))


def named_metric(name: str, use: Use, settings: ByName, defaults: ByName) -> Instance[Metric]:
    """Make a metric under a name, which may give it a cut-off.

    `settings` are by name. Those of `recall` hold for `recall@5` too, unless it has its own.
    """
    plain, cutoff = split_cutoff(name)
    metric = resolve_instance(
        Metric, use, {**settings.get(plain, {}), **settings.get(name, {})}, defaults
    )
    if metric.cutoff is None:
        metric = at_cutoff(metric, cutoff)
    elif cutoff not in (None, metric.cutoff):
        raise InputError(f"metrics: {use!r} cannot be called {name!r}, which names another cut-off")
    return replace(metric, name=name)


def default_name(kind: type[Kind], use: Use) -> str:
    """Return the name that a component has where the user gives it none."""
    plain, cutoff = _split(kind, use)
    if cutoff:
        return f"{default_name(kind, plain)}@{cutoff}"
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
