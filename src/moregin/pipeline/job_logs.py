"""The format of a job's log, and reading its messages back."""

import re
from pathlib import Path

FORMAT = "%(levelname)s: %(message)s"
# While this environment variable is set, jobs write only to their logs, which the console reads.
BRIEF_VARIABLE = "MOREGIN_BRIEF"


def read_log(path: str) -> str:
    """Return a log's text, which is empty if its job never began."""
    file = Path(path)
    return file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""


def messages(path: str, level: str) -> list[str]:
    """Return a log's messages of one level, each with all its lines."""
    _, *parts = re.split(r"^(INFO|WARNING|ERROR): ", read_log(path), flags=re.MULTILINE)
    return [
        text.rstrip() for found, text in zip(parts[::2], parts[1::2], strict=True) if found == level
    ]
