import os
import signal
import subprocess
import sys

import pytest

from moregin.pipeline.starters import run_script

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its jobs")

SCRIPT = """
import atexit, os, sys, tempfile
import numpy as np
seen = hasattr(np, "mark")
np.mark = True
threads = len(os.listdir("/proc/self/task"))
atexit.register(print, os.getppid(), np.random.rand(), __name__, seen, threads, tempfile.gettempdir())
"""


@pytest.fixture
def run(write, tmp_path):
    return lambda code: run_script(write("script.py", code), str(tmp_path))


def test_scripts_share_a_starter_and_nothing_else(write, tmp_path):
    caller = "import sys\nfrom moregin.pipeline.starters import run_script\n"
    command = [sys.executable, "-c", caller + "run_script(*sys.argv[1:])\n" * 2]
    printed = subprocess.check_output([*command, write("script.py", SCRIPT), tmp_path], text=True)
    first, second = (line.split() for line in printed.splitlines())
    assert first[0] == second[0] and first[1] != second[1]
    assert first[2:] == second[2:] == ["__main__", "False", "1", str(tmp_path)]
    with pytest.raises(ProcessLookupError):  # The starter has ended with its caller.
        os.kill(int(first[0]), 0)


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("raise SystemExit(3)", 3),
        ("1 / 0", 1),
        ("import os; os.kill(os.getpid(), 9)", -signal.SIGKILL),
        ("import os; os.kill(os.getppid(), 9)", -signal.SIGKILL),
    ],
)
def test_a_failure_is_reported_and_the_next_script_runs(run, tmp_path, code, status):
    with pytest.raises(subprocess.CalledProcessError) as failure:
        run(code)
    assert failure.value.returncode == status
    run(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    assert (tmp_path / "ran").exists()


def test_a_file_that_a_script_leaves_open_is_still_written(run, tmp_path):
    run(f"import json; json.own = open({str(tmp_path / 'kept')!r}, 'w'); json.own.write('all')")
    assert (tmp_path / "kept").read_text() == "all"
