"""Lines that say how far a long loop has come."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

log = logging.getLogger(__name__)

QUIET_SECONDS = 15

T = TypeVar("T")


def with_progress(steps: Iterable[T], total: int, doing: str) -> Iterator[T]:
    """Yield the steps, and log the share that is done whenever a quiet while has passed.

    They are whole lines, and no bar, since parallel jobs share one terminal.
    """
    started = said = time.monotonic()
    for done, step in enumerate(steps, 1):
        yield step
        if (now := time.monotonic()) - said >= QUIET_SECONDS and done < total:
            said, left = now, timedelta(seconds=round((now - started) * (total - done) / done))
            line = f"{doing}: {done / total:.0%} done, about {left} left"
            if log.hasHandlers():
                log.info(line)
            elif sys.stderr.isatty():
                print(line, file=sys.stderr)
