"""This module starts short jobs without the imports that would take most of their time.

A *starter* is a Python process that has made those imports. It runs one script at a time, each in a
fork of itself, so a job is still a process of its own and leaves nothing behind for the next.
"""

import atexit
import gc
import importlib
import os
import runpy
import signal
import subprocess
import sys
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe

# Under `ONE_THREAD` none of these starts a thread, which a fork would lose.
IMPORTED = (
    "snakemake.iocontainers",
    "numba",
    "filelock",
    "pandas",
    "pyarrow.parquet",
    "moregin.components.running",
    "moregin.files.output",
    "moregin.files.store",
    "moregin.metrics.evaluation",
    "moregin.pipeline.job",
    "moregin.targets",
)
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")}
ONE_THREAD["JE_ARROW_MALLOC_CONF"] = "background_thread:false"

_idle: list["Starter"] = []


def run_script(path: str, temporary_folder: str) -> None:
    """Run a script on one thread, as `subprocess.check_call` would. Several threads may call this."""
    try:
        starter = _idle.pop()
    except IndexError:
        starter = Starter()
    try:
        starter.pipe.send((path, temporary_folder))
        status = starter.pipe.recv()
        _idle.append(starter)
    except (EOFError, ConnectionError):
        status = starter.process.wait() or 1
    if status:
        raise subprocess.CalledProcessError(status, [sys.executable, path])


class Starter:
    """This is the caller's end of a starter, which ends when its pipe closes."""

    def __init__(self) -> None:
        self.pipe, far_end = Pipe()
        with far_end:
            command = [sys.executable, "-P", "-m", __name__, str(far_end.fileno())]
            self.process = subprocess.Popen(
                command, pass_fds=[far_end.fileno()], env=os.environ | ONE_THREAD
            )
        # Only a process that is waited for counts in its parent's CPU time.
        atexit.register(self.process.wait)
        atexit.register(self.pipe.close)


def _serve(pipe: Connection) -> None:
    """Fork for each script, and send back its exit status. This returns in the fork too."""
    finished: list[set[str]] = []
    atexit.register(_exit_at_once, finished)  # It runs last, since it is registered first.
    gc.disable()
    for name in IMPORTED:
        importlib.import_module(name)
    gc.freeze()
    gc.enable()
    while True:
        try:
            path, temporary_folder = pipe.recv()
        except (EOFError, ConnectionError):
            return
        if job := os.fork():
            usual = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the job.
            status = os.waitstatus_to_exitcode(os.waitpid(job, 0)[1])
            signal.signal(signal.SIGINT, usual)
            with suppress(ConnectionError):
                pipe.send(status)
            continue
        pipe.close()
        os.environ["TMPDIR"] = temporary_folder
        importlib.import_module("numpy.random").seed()  # Otherwise all forks would draw alike.
        descriptors = _open_descriptors()
        runpy.run_path(path, run_name="__main__")
        finished.append(descriptors)
        return


def _exit_at_once(finished: list[set[str]]) -> None:
    """Skip Python's slow freeing of every object, if the script ended well and left no file open."""
    if finished == [_open_descriptors()]:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


def _open_descriptors() -> set[str]:
    return set(os.listdir("/proc/self/fd"))


if __name__ == "__main__":
    try:
        _serve(Connection(int(sys.argv[1])))
    except KeyboardInterrupt:
        sys.exit(130)
