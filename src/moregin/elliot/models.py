"""This module makes a component of any model that only Elliot can train.

Its address is `moregin.elliot.models:NAME`, which a config writes as `elliot:NAME` or just `NAME`.
"""

import ast
from collections.abc import Collection
from pathlib import Path
from typing import Any

from moregin.components import ElliotModel, Model
from moregin.errors import InputError, KeyedError, unknown

PREFIX = "elliot:"
OUR_SETTINGS = {
    "meta": "moregin sets it, so that Elliot writes the last epoch's lists",
    "seed": "the config's `seeds` sets it",
    "early_stopping": "Elliot would stop by its test set, which is a dummy; give `epochs` a grid",
}


def names_in(home: str) -> list[str]:
    """Return the models that a checkout of Elliot exports, or none if it is no checkout."""
    exports = Path(home) / "elliot" / "recommender" / "__init__.py"
    tree = ast.parse(exports.read_bytes() if exports.is_file() else "")
    imports = [node for node in tree.body if isinstance(node, ast.ImportFrom)]
    names = [alias.asname or alias.name for node in imports for alias in node.names]
    return [name for name in names if name != "BaseRecommenderModel"]


def address_of(use: str, known: Collection[str]) -> str:
    """Return the address of `elliot:NAME`, if the checkout has that model."""
    if not known:
        raise InputError(
            f"{use} needs a checkout of Elliot in `elliot.home`, and the engine `elliot`"
        )
    if (name := use.removeprefix(PREFIX)) not in known:
        raise InputError(unknown("model of Elliot", name, known))
    return f"{__name__}:{name}"


def settings(**given: Any) -> dict[str, Any]:
    """Pass any settings through to Elliot, but for those that moregin must set."""
    for key in given.keys() & OUR_SETTINGS:
        raise KeyedError([key], f"this cannot be given: {OUR_SETTINGS[key]}")
    return given


def __getattr__(name: str) -> Model:
    if name.startswith("_"):
        raise AttributeError(name)
    return Model(None, settings=settings, seeded=True, elliot=ElliotModel(name))
