"""The errors that users can mend, and the words that explain them."""

import difflib
import errno
import logging
import resource
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

OUT_OF_MEMORY = (
    "out of memory; give fewer rows, or more memory (see `ulimit -v` and your job's limit). "
    "docs/performance.md says what each stage needs"
)
# Where memory is limited, loading a library or starting a thread fails with these words alone.
FAILURES_AT_A_MEMORY_LIMIT = (
    "failed to map segment",
    "cannot map zero-fill pages",
    "Cannot allocate memory",
    "std::bad_alloc",
    "can't start new thread",
    "Failed to launch worker thread",
)


class InputError(ValueError):
    """The user can mend this, and its message names the file, the place and the cause."""


class KeyedError(InputError):
    """A fault at a path of keys, in a config or among settings."""

    def __init__(self, keys: Sequence[Any], cause: str) -> None:
        super().__init__(f"{'.'.join(map(str, keys))}: {cause}" if keys else cause)
        self.keys, self.cause = list(keys), cause


@contextmanager
def under_keys(*keys: Any) -> Iterator[None]:
    """Put these keys before those of a `KeyedError` that is raised meanwhile."""
    try:
        yield
    except KeyedError as error:
        raise KeyedError([*keys, *error.keys], error.cause) from None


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


@contextmanager
def without_warnings() -> Iterator[None]:
    """Log nothing but errors meanwhile. A logger with a level of its own, as for progress, goes on."""
    levels = {log: log.level for log in map(logging.getLogger, ("moregin", "py.warnings"))}
    for log in levels:
        log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for log, level in levels.items():
            log.setLevel(level)


def exception_chain(error: BaseException | None) -> Iterator[BaseException]:
    """Yield an exception, then the one that was being handled when it was raised, and so on."""
    while error is not None:
        yield error
        error = error.__context__


def is_out_of_memory(error: BaseException) -> bool:
    """Tell whether lack of memory caused an exception, whatever a library has turned it into."""
    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    limited = any(limit != resource.RLIM_INFINITY for limit in limits)
    return any(
        isinstance(link, MemoryError)
        or getattr(link, "errno", None) == errno.ENOMEM
        or (limited and any(text in str(link) for text in FAILURES_AT_A_MEMORY_LIMIT))
        for link in exception_chain(error)
    )


def user_message(error: Exception) -> str | None:
    """Return what to tell the user of an exception, or None if it is a fault of moregin.

    The user can mend a lack of memory, an exception in their own code, bad input, and whatever
    the operating system refuses.
    """
    if is_out_of_memory(error):
        return OUT_OF_MEMORY
    if report := users_traceback(error):
        return report
    return str(error) if isinstance(error, InputError | OSError) else None


def call_users_code(name: str, function: Callable[..., Any], /, *given: Any, **named: Any) -> Any:
    """Call a user's function. Its exceptions pass unchanged, and `users_traceback` knows them."""
    try:
        return function(*given, **named)
    except SystemExit as stop:  # It would otherwise end the run, perhaps as a success.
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
