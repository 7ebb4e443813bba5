"""Staging folders, through which only the latest run can write results.

A job writes in its run's folder, and then renames the file into place. It first removes the folders
of earlier runs. So the rename fails for a job that has outlived its run, on whichever machine.
"""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from moregin.core.errors import InputError

RESULTS = Path("results")
STAGING = RESULTS / ".runs"
RUN_VARIABLE = "MOREGIN_RUN"  # Jobs learn the name of their run from it.


def name_run() -> None:
    """Give this run a name that sorts after all earlier ones, even if the clock is set back."""
    latest = max(map(_run_number, STAGING.glob("[0-9]*")), default=0)
    os.environ[RUN_VARIABLE] = str(max(time.time_ns(), latest + 1))


def staging_folder() -> Path:
    """Return the staging folder of the run that this process belongs to."""
    return STAGING / os.environ[RUN_VARIABLE]


def require_latest_run() -> None:
    """Raise an error if a job of a later run has started in this folder."""
    this_run = _run_number(staging_folder())
    if any(_run_number(folder) > this_run for folder in STAGING.glob("[0-9]*")):
        raise InputError("a later run has started in this folder, so this job's work is discarded")


def end_earlier_runs() -> None:
    """Create this run's staging folder, and remove those of earlier runs."""
    staging_folder().mkdir(parents=True, exist_ok=True)
    require_latest_run()
    for folder in list(STAGING.glob("[0-9]*")):
        if _run_number(folder) < _run_number(staging_folder()):
            # The rename takes effect at once, even while a job keeps adding files.
            with suppress(OSError):
                shutil.rmtree(folder.rename(STAGING / f"0.{folder.name}"))


def _run_number(folder: Path) -> int:
    return int(folder.name.partition(".")[0])
