"""Checks of the arguments of public functions, with errors that name the argument."""

import inspect
import os
from collections.abc import Callable
from functools import wraps
from numbers import Integral
from typing import Any, TypeVar, cast

from moregin.core.errors import InputError, KeyedError, unknown

Function = TypeVar("Function", bound=Callable[..., Any])


def known_keywords(*further: str) -> Callable[[Function], Function]:
    """Make a function refuse a keyword that is neither a parameter nor one of `further`."""

    def decorate(function: Function) -> Function:
        parameters = inspect.signature(function).parameters.values()
        own = [key.name for key in parameters if key.kind is not key.VAR_KEYWORD]
        known = [name for name in (*own, *further) if name != "self"]

        @wraps(function)
        def checked(*given: Any, **named: Any) -> Any:
            for name in named:
                if name not in known:
                    raise KeyedError([name], unknown("option", name, known))
            return function(*given, **named)

        return cast(Function, checked)

    return decorate


def require(name: str, given: object, kind: Any, wanted: str) -> None:
    """Refuse an argument that is no instance of `kind`, which `wanted` puts in words."""
    if not isinstance(given, kind):
        is_plain = given is None or isinstance(given, str | int | float)
        shown = repr(given)[:60] if is_plain else f"a {type(given).__name__}"
        raise InputError(f"{name}: {wanted} is needed, not {shown}")


def whole(name: str, given: object, low: int, high: int) -> int:
    """Return an argument as a whole number, and refuse one outside its range."""
    if not isinstance(given, Integral) or isinstance(given, bool) or not low <= int(given) <= high:
        raise InputError(f"{name}: {given!r} is not a whole number from {low} to {high}")
    return int(given)


def path_text(name: str, given: Any) -> str:
    """Return an argument that must be a path, in which `~` is the home folder."""
    require(name, given, str | os.PathLike, "a path")
    if not (path := os.fsdecode(given)) or "\0" in path:
        raise InputError(f"{name}: {path!r} is not a path")
    return os.path.expanduser(path)
