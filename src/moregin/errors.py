"""This module holds the errors that users can mend, and the words that explain them."""

import difflib
import traceback
from collections.abc import Callable, Iterable, Sequence
from typing import Any


class InputError(ValueError):
    """The user can mend this, and its message names the file, the place and the cause."""


class KeyedError(InputError):
    """This is a fault at a path of keys, in a config or among settings."""

    def __init__(self, keys: Sequence[Any], cause: str) -> None:
        super().__init__(f"{'.'.join(map(str, keys))}: {cause}" if keys else cause)
        self.keys, self.cause = list(keys), cause


def quoted(names: Iterable[object], most: int = 8) -> str:
    """List the first few names in quotes, for a message."""
    texts = [repr(str(name)[:60]) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """Say that a name is unknown, and give the nearest known one, or else all of them."""
    by_lower = {option.lower(): option for option in known}
    if close := difflib.get_close_matches(str(name).lower(), by_lower, 1):
        return f"unknown {what} {name!r}; did you mean {by_lower[close[0]]!r}?"
    return f"unknown {what} {name!r}; there are {quoted(by_lower.values(), 20) or 'none'}"


def call_users_code(name: str, function: Callable[..., Any], /, *given: Any, **named: Any) -> Any:
    """Call a user's function. Its exceptions pass unchanged, and `users_traceback` knows them."""
    try:
        return function(*given, **named)
    except SystemExit as stop:  # This would otherwise end the run, perhaps as a success.
        raise InputError(f"{name} called sys.exit({stop.code!r})") from None


def users_traceback(error: BaseException) -> str | None:
    """Return the traceback of an exception in a user's code, without moregin's own frames."""
    step = error.__traceback__
    while step and step.tb_frame.f_code is not call_users_code.__code__:
        step = step.tb_next
    if step is None or (isinstance(error, InputError) and not step.tb_next):
        return None
    report = traceback.TracebackException(type(error), error, step.tb_next)
    report.stack[:] = [frame for frame in report.stack if "importlib" not in frame.filename]
    return f"{step.tb_frame.f_locals['name']} raised an exception:\n{''.join(report.format()).rstrip()}"
