"""This module resolves the names in a config to instances of components."""

import itertools
import math
from collections.abc import Collection, Iterable
from dataclasses import is_dataclass
from typing import Any

from moregin import limits
from moregin.components import Metric, Model, Reranker, builtin
from moregin.components.kinds import Component
from moregin.components.loading import Instance, Kind, load
from moregin.components.settings import from_text, takes_list, validated
from moregin.elliot import models as elliot
from moregin.errors import InputError, KeyedError, unknown, users_traceback
from moregin.pipeline.layers import Layer

CONFIG_KEYS: dict[type[Component], str] = {
    Model: "models",
    Reranker: "rerankers",
    Metric: "metrics",
}
EXPONENT = r"[+-]?\d+(\.\d*)?[eE][+-]?\d+"  # YAML reads such a number as text.
KIND_OF_BUILTIN = {name: kind for kind, names in builtin.ADDRESSES.items() for name in names}


class Instances:
    """This reads the `settings` of a dataset's layers, of which later ones override earlier ones."""

    def __init__(self, layers: list[Layer], elliot_models: Collection[str] = ()) -> None:
        self._elliot_models = elliot_models
        self._given: dict[str, dict[str, tuple[list[str], Any]]] = {}
        self._places: dict[str, list[str]] = {}
        for at, layer in layers:
            for name, values in layer.get("settings", {}).items():
                self._places[name] = place = [*at, "settings", name]
                own = self._given.setdefault(name, {})
                own |= {
                    key: ([*place, key], from_text(value, EXPONENT))
                    for key, value in values.items()
                }
        self._named = [name for name, own in self._given.items() if "use" in own]
        self._named += [name for name in elliot_models if name not in KIND_OF_BUILTIN]

    def check_all(self) -> None:
        """Check the settings of every built-in component and its instances, run or not."""
        for name, place in self._places.items():
            if name not in self._named and name not in KIND_OF_BUILTIN:
                cause = unknown("component", name, [*KIND_OF_BUILTIN, *self._named])
                raise KeyedError(place, f"{cause} A name of your own needs `use`")
            if (use := self._use(name)) in KIND_OF_BUILTIN:
                self.grid(KIND_OF_BUILTIN[use], name)

    def one_each(self, kind: type[Kind], names: Iterable[str]) -> dict[str, Instance[Kind]]:
        """Return the instance of each name, for a kind that has no grids."""
        return {name: self.grid(kind, name)[0] for name in names}

    def tuning(self, name: str) -> tuple[list[str], Any] | None:
        """Return where a re-ranker's settings state a rule of its own, and the rule."""
        return self._given.get(name, {}).get("tuning")

    def grid(self, kind: type[Kind], name: str) -> list[Instance[Kind]]:
        """Return an instance for every combination of a name's settings."""
        address, component = self._component(kind, name)
        reserved = ("use", "tuning") if kind is Reranker else ("use",)
        given = {
            key: held for key, held in self._given.get(name, {}).items() if key not in reserved
        }
        options = {}
        for key, (place, value) in given.items():
            searched = isinstance(value, list) and kind is not Metric
            if searched and takes_list(component.settings, key):
                searched = bool(value) and all(isinstance(one, list) for one in value)
            if searched and not value:
                cause = (
                    "a list is a grid search, and cannot be empty. If the list is the value, "
                    "annotate the function's parameter as a list"
                )
                raise KeyedError(place, cause)
            options[key] = value if searched else [value]
        place = self._places.get(name, [CONFIG_KEYS[kind]])
        if (size := math.prod(map(len, options.values()))) > limits.GRID_POINTS:
            cause = f"{size:,} grid points is above the limit of {limits.GRID_POINTS}"
            raise KeyedError(place, cause)
        points = {}
        for combination in itertools.product(*options.values()):
            values = dict(zip(options, combination, strict=True))
            try:
                component.settings(**(checked := validated(component.settings, values)))
            except KeyedError as error:
                at = given[error.keys[0]][0] if error.keys[0] in given else [*place, error.keys[0]]
                raise KeyedError([*at, *error.keys[1:]], error.cause) from None
            # A user's function checks its values again in the job, into types that only it knows.
            plain = checked if is_dataclass(component.settings) else values
            points[repr(plain)] = Instance(name, address, component, plain)
        return list(points.values())

    def _use(self, name: str) -> str:
        place, use = self._given.get(name, {}).get("use", ([], name))
        if isinstance(use, str) and use not in KIND_OF_BUILTIN and use in self._elliot_models:
            use = elliot.PREFIX + use
        if not isinstance(use, str) or (":" not in use and use not in KIND_OF_BUILTIN and place):
            cause = unknown("built-in component", use, KIND_OF_BUILTIN)
            raise KeyedError(place, f"{cause} Your own is FILE.py:NAME or MODULE:NAME")
        if name in KIND_OF_BUILTIN and use != name:
            raise KeyedError(place, f"{name} is built in; give your instance another name")
        return use

    def _component(self, kind: type[Kind], name: str) -> tuple[str, Kind]:
        use, known = self._use(name), builtin.ADDRESSES[kind]
        if use in KIND_OF_BUILTIN and use not in known:
            cause = f"{name!r} is a {KIND_OF_BUILTIN[use].noun}, not a {kind.noun}"
            raise KeyedError([CONFIG_KEYS[kind]], cause)
        if use not in known and name not in self._named:
            raise KeyedError([CONFIG_KEYS[kind]], unknown("name", name, [*known, *self._named]))
        address = known.get(use, use)
        try:
            if use.startswith(elliot.PREFIX):
                address = elliot.address_of(use, self._elliot_models)
            return address, load(kind, address)
        except InputError as error:
            if users_traceback(error):
                raise
            place, _ = self._given.get(name, {}).get("use", ([CONFIG_KEYS[kind]], name))
            raise KeyedError(place, str(error)) from None
