"""Snakemake's own state: a lock that a killed run left behind, or records that have been lost."""

import fcntl
import os
import shutil
from contextlib import suppress
from pathlib import Path

STATE = Path(".snakemake")


def records_marker() -> str:
    """A file as old as Snakemake's records, for the first rules to depend on. Without records
    nothing says which settings and code made the results, so older results are made again."""
    marker = STATE / "moregin.since"
    with suppress(OSError):
        STATE.mkdir(exist_ok=True)
        marker.open("x").close()
    return str(marker)


def clear_stale_lock() -> None:
    """Every run holds a lock that the system drops when it dies. If nobody holds that one,
    Snakemake's own lock files belong to no one."""
    with suppress(OSError):  # where the file system has no such locks, `--unlock` still works
        STATE.mkdir(exist_ok=True)
        held_until_exit = os.open(STATE / "moregin.alive", os.O_CREAT | os.O_RDWR)
        with suppress(BlockingIOError):
            fcntl.flock(held_until_exit, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(STATE / "locks", ignore_errors=True)
            (STATE / "locks").mkdir(exist_ok=True)
        fcntl.flock(held_until_exit, fcntl.LOCK_SH)
