"""The error that users see without a traceback."""

from collections.abc import Iterable


class InputError(ValueError):
    """Something the user can mend: the message names the file, the place and the cause."""


def quoted(names: Iterable[object], most: int = 8) -> str:
    """The first few names, quoted, for a message."""
    texts = [repr(str(name)[:60]) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
