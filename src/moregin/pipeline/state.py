"""This module copes with faults in Snakemake's own state: stale locks and lost records."""

import fcntl
import os
import shutil
from contextlib import suppress
from pathlib import Path

STATE = Path(".snakemake")


def records_marker() -> str:
    """Return the path of a file that is as old as Snakemake's records, creating it if need be.

    The first rules depend on it. Once the records are lost, nothing says which settings and code
    made the results. The marker is then new, so the older results are made again.
    """
    marker = STATE / "moregin.since"
    with suppress(OSError):
        STATE.mkdir(exist_ok=True)
        marker.open("x").close()
    return str(marker)


def clear_stale_lock() -> None:
    """Remove the lock files that a killed Snakemake left behind, unless another run is alive.

    Every run holds a lock on `moregin.alive`, which the system releases when the run dies. If no
    process holds that lock, Snakemake's own lock files are stale.
    """
    with suppress(OSError):  # On a file system without such locks, `--unlock` still works.
        STATE.mkdir(exist_ok=True)
        held_until_exit = os.open(STATE / "moregin.alive", os.O_CREAT | os.O_RDWR)
        with suppress(BlockingIOError):
            fcntl.flock(held_until_exit, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(STATE / "locks", ignore_errors=True)
            (STATE / "locks").mkdir(exist_ok=True)
        fcntl.flock(held_until_exit, fcntl.LOCK_SH)
