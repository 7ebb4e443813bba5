"""Clearing the lock that a killed Snakemake leaves behind."""

import fcntl
import os
import shutil
from contextlib import suppress
from pathlib import Path


def clear_stale_lock(state: Path = Path(".snakemake")) -> None:
    """Every run holds a lock that the system drops when it dies. If nobody holds that one,
    Snakemake's own lock files belong to no one."""
    with suppress(OSError):  # where the file system has no such locks, `--unlock` still works
        state.mkdir(exist_ok=True)
        held_until_exit = os.open(state / "moregin.alive", os.O_CREAT | os.O_RDWR)
        with suppress(BlockingIOError):
            fcntl.flock(held_until_exit, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(state / "locks", ignore_errors=True)
            (state / "locks").mkdir(exist_ok=True)
        fcntl.flock(held_until_exit, fcntl.LOCK_SH)
