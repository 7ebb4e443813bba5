"""This module logs a job, seals its outputs and explains its failure."""

import gc
import glob
import logging
import os
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from moregin.errors import InputError, users_traceback
from moregin.pipeline import job_logs, machine, seals

log = logging.getLogger("moregin")


class _Warnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


class _OnceAMinute(logging.Filter):
    """This lets a long job tell of its progress. Warnings and errors are shown from its log."""

    def __init__(self, started: float) -> None:
        super().__init__()
        self._last = started

    def filter(self, record: logging.LogRecord) -> bool:
        due = record.levelno < logging.WARNING and time.monotonic() - self._last > 60
        if due:
            self._last = time.monotonic()
        return due


@contextmanager
def job(snakemake: Any) -> Iterator[list[str]]:
    """Surround a script's work, and give it the warnings logged so far, to store with its result."""
    gc.set_threshold(1_000_000)  # collecting while numba loads and compiles is wasted time
    # A worker process that a user's code spawns would otherwise run the whole script again.
    vars(sys.modules["__main__"]).pop("__file__", None)
    started, warnings = time.monotonic(), _Warnings()
    inputs, outputs = (
        [str(path) for path in snakemake.input],
        [str(path) for path in snakemake.output],
    )
    name = " ".join([snakemake.rule, *snakemake.wildcards])
    console = logging.StreamHandler()
    console.setFormatter(logging.Formatter(f"[{name}] {job_logs.FORMAT}"))
    log.setLevel(logging.INFO)
    log.handlers = [console, warnings]
    logging.raiseExceptions = False  # a full disk must not bury its own message
    try:
        file = logging.FileHandler(snakemake.log[0], "w", encoding="utf-8")
        file.setFormatter(logging.Formatter(job_logs.FORMAT))
        log.addHandler(file)
        logging.captureWarnings(True)  # Those of a user's code or a library are logged too.
        logging.getLogger("py.warnings").handlers = [console, file]
        if os.environ.get(job_logs.BRIEF_VARIABLE):
            console.addFilter(_OnceAMinute(started))
            # The log may be unable to hold the cause, as when the disk is full.
            file.handleError = console.emit  # type: ignore[method-assign]
        wildcards, params = list(snakemake.wildcards), list(snakemake.params)
        with seals.sealing(snakemake.rule, wildcards, params, inputs, outputs) as description:
            for path in outputs:
                _remove_leftovers(Path(path))
            yield warnings.messages
            description |= _usage(started) | {"processor": machine.processor()}
        gc.freeze()  # and so is collecting on the way out
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        if own := users_traceback(error):
            log.error(own)
        elif isinstance(error, InputError | OSError):
            log.error(error)
        elif isinstance(error, MemoryError):
            log.error("out of memory; docs/performance.md says what each stage needs")
        else:
            log.exception("this is a fault of moregin, not of your input")
        sys.exit(1)


def _remove_leftovers(output: Path) -> None:
    """Remove the partial files that a killed download left."""
    for partial in output.parent.glob(f".{glob.escape(output.name)}.*.partial"):
        with suppress(OSError):
            partial.unlink()


def _usage(started: float) -> dict[str, float]:
    """Return the job's time and peak memory. CPU time includes imports, but for a starter's."""
    used = resource.getrusage(resource.RUSAGE_SELF)
    return {
        "wall_s": round(time.monotonic() - started, 2),
        "cpu_s": round(used.ru_utime + used.ru_stime, 2),
        "peak_mb": round(_peak_kb(used.ru_maxrss) / 2**10),
    }


def _peak_kb(max_rss: int) -> float:
    if sys.platform != "linux":
        return max_rss / 2**10  # macOS counts in bytes
    # Linux starts a process's `max_rss` at its parent's.
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
