"""This module lays out a job's log, keeps needless warnings out of it, and reads it again."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FORMAT = "%(levelname)s: %(message)s"
# While this environment variable is set, jobs write only to their logs, which the console reads.
BRIEF_VARIABLE = "MOREGIN_BRIEF"


@contextmanager
def without_warnings() -> Iterator[None]:
    """Log nothing but errors meanwhile."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def text_of(path: str) -> str:
    """Return a log's text, which is empty if its job never began."""
    file = Path(path)
    return file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""


def messages(path: str, level: str) -> list[str]:
    """Return a log's messages of one level, each with all its lines."""
    _, *parts = re.split(r"^(INFO|WARNING|ERROR): ", text_of(path), flags=re.MULTILINE)
    return [
        text.rstrip() for own, text in zip(parts[::2], parts[1::2], strict=True) if own == level
    ]
