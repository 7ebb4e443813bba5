"""A component for any model that only Elliot can train.

Its address is `moregin.elliot.models:NAME`, which a config writes as `elliot:NAME` or just `NAME`.
"""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, get_args

from moregin.components import ElliotModel, Model
from moregin.core.errors import InputError, KeyedError, quoted, unknown
from moregin.elliot.source import exported_classes, settings_read
from moregin.models.feedback import Feedback

# The settings that each model of a checkout reads, or None where its class cannot be found.
KnownModels = Mapping[str, Collection[str] | None]

PREFIX = "elliot:"
OUR_SETTINGS = {
    "meta": "moregin sets it, so that Elliot writes the last epoch's lists",
    "seed": "the config's `seeds` sets it",
    "early_stopping": "Elliot would stop by its test set, which is a dummy; give `epochs` a grid",
}


def names_in(home: str) -> KnownModels:
    """Return a checkout's models, each with its settings, or no models if it is no checkout."""
    classes = exported_classes(Path(home).absolute() / "elliot" / "recommender")
    classes.pop("BaseRecommenderModel", None)
    return {name: settings_read(found) if found else None for name, found in classes.items()}


def check_settings(address: str, given: Collection[str], known: KnownModels) -> None:
    """Refuse a setting that Elliot's model would ignore. Any other component's address passes."""
    module, _, name = address.partition(":")
    if module != __name__ or (read := known.get(name)) is None:
        return
    names = [*read, "feedback"]
    if ignored := [key for key in given if key not in names]:
        cause = f"Elliot's {name} does not read this: {unknown('setting', ignored[0], names)}"
        raise KeyedError([ignored[0]], cause)


def model_address(use: str, known: Collection[str]) -> str:
    """Return the address of `elliot:NAME`, if the checkout has that model."""
    if not known:
        raise InputError(
            f"{use} needs a checkout of Elliot in `elliot.home`, and the engine `elliot`"
        )
    if (name := use.removeprefix(PREFIX)) not in known:
        raise InputError(unknown("model of Elliot", name, known))
    return f"{__name__}:{name}"


def settings(**given: Any) -> dict[str, Any]:
    """Pass settings through to Elliot, but for `feedback` and those that moregin must set."""
    for key, value in given.items():
        if key in OUR_SETTINGS:
            raise KeyedError([key], f"this cannot be given: {OUR_SETTINGS[key]}")
        if key == "feedback" and value not in get_args(Feedback):
            raise KeyedError([key], f"{value!r} is not one of {quoted(get_args(Feedback))}")
        if isinstance(value, list):
            cause = 'Elliot would search this list on a dummy test set. Write sizes as "(64,32)"'
            raise KeyedError([key], cause)
    return given


def __getattr__(name: str) -> Model:
    if name.startswith("_"):
        raise AttributeError(name)
    return Model(None, settings=settings, seeded=True, elliot=ElliotModel(name))
