"""This module makes sure that only the latest run can write results.

Each run has a staging folder, in which its jobs write before they rename a file into place. A new
run removes the folders of all earlier ones. So the rename fails for a job that has outlived its
run, on whichever machine it is.
"""

import fcntl
import os
import shutil
import socket
import uuid
from pathlib import Path

from moregin.errors import InputError

RESULTS = Path("results")
STAGING = RESULTS / ".staging"
STATE = Path(".snakemake")
RUN_VARIABLE = "MOREGIN_RUN"  # Jobs learn the name of their run from this environment variable.


def name_run() -> None:
    """Give this run a new name, which its jobs inherit."""
    os.environ[RUN_VARIABLE] = uuid.uuid4().hex


def staging_folder() -> Path:
    """Return the staging folder of the run that this process belongs to."""
    return STAGING / os.environ[RUN_VARIABLE]


def is_latest_run() -> bool:
    """Tell whether this run has begun to write, and no later one has."""
    return staging_folder().is_dir()


def require_latest_run() -> None:
    """Raise an error if a later run has started in this folder."""
    if not is_latest_run():
        raise InputError("a later run has started in this folder, so this job's work is discarded")


def end_earlier_runs() -> None:
    """Remove the staging folders of earlier runs, and create the one of this run."""
    for folder in list(STAGING.glob("*")):
        # The rename takes effect at once, even while a job keeps adding files.
        shutil.rmtree(folder.rename(STAGING / f"ended-{uuid.uuid4().hex}"), ignore_errors=True)
    staging_folder().mkdir(parents=True)


def claim_folder() -> None:
    """Raise an error if another run may be alive. Otherwise clear the lock of a killed run.

    Every run holds an `flock` on a file that names its host. On some network file systems that
    lock holds on one host only, so it says nothing about a run on another.
    """
    alive, locks, host = STATE / "moregin.alive", STATE / "locks", socket.gethostname()
    held_until_exit = os.open(alive, os.O_CREAT | os.O_RDWR, 0o666)
    last_host = alive.read_text(encoding="utf-8") or host
    try:
        fcntl.flock(held_until_exit, fcntl.LOCK_EX | fcntl.LOCK_NB)
        has_ended = last_host == host
    except BlockingIOError:
        raise InputError(f"another run is working in {Path.cwd()}; wait for it to end") from None
    except OSError:  # This file system has no such locks.
        has_ended = False
    for lock in locks.glob("*"):
        if not has_ended:
            raise InputError(
                f"{lock}: a run on {last_host} has locked this folder. If that run has ended, "
                "run this command once with --unlock"
            )
        lock.unlink()
    os.ftruncate(held_until_exit, 0)
    os.write(held_until_exit, host.encode())
