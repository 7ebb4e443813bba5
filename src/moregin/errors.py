"""The error that users see without a traceback."""

from collections.abc import Iterable


class InputError(ValueError):
    """Something the user can mend: the message names the file, the place and the cause."""


def some(names: Iterable[object], most: int = 8) -> str:
    """The first few names, quoted, for a message."""
    quoted = [repr(str(name)[:60]) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
