"""The time and memory that a job uses."""

import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from moregin.core.compiled import PREPARATION
from moregin.files.atomic import write_json
from moregin.pipeline.machine import processor


def of_job(started: float) -> dict[str, float]:
    """Return the whole job's time and peak memory. CPU time includes imports."""
    return {
        "wall_s": round(time.monotonic() - started, 2),
        "cpu_s": round(time.process_time(), 2),
        "peak_mb": _peak_mb(),
    }


@contextmanager
def recorded(path: str, threads: int) -> Iterator[None]:
    """Write what a method's work in the block uses, without the time that numba takes to get ready.

    It has a file of its own, so that the method's results stay the same from run to run.
    """
    wall, cpu = time.monotonic() - PREPARATION.wall_s, time.process_time() - PREPARATION.cpu_s
    yield
    wall = time.monotonic() - PREPARATION.wall_s - wall
    cpu = time.process_time() - PREPARATION.cpu_s - cpu
    used = {"format": 1, "wall_s": round(wall, 3), "cpu_s": round(cpu, 3), "peak_mb": _peak_mb()}
    about = {"threads": threads, "compiled": PREPARATION.compiled, "processor": processor()}
    write_json(path, used | about)


def _peak_mb() -> int:
    if sys.platform != "linux":
        return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20)  # macOS: bytes
    # Linux starts a process's `ru_maxrss` at its parent's.
    status = Path("/proc/self/status").read_text()
    return round(int(status.partition("VmHWM:")[2].split()[0]) / 2**10)
