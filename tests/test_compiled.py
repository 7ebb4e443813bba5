import os
import shutil
import subprocess
import sys

import pytest

import moregin

STEP = """
import numpy as np
from moregin.models import adam, row_sums
table = adam.Embedding(np.ones((3, 9), np.float32), adam.Schedule(0.5, 1))
rows = np.array([1], np.uint32)
table.step(rows, table.read(rows))
print(f"{table.read_all()[1, 0]:.3f}", sum(adam._step_rows.dispatcher.stats.cache_misses.values()))
"""


CALLER = """
from moregin.core.compiled import PREPARATION, Kernel
from moregin.callee import inner

@Kernel
def outer():
    return inner() + 10

print(outer(), sum(outer.dispatcher.stats.cache_misses.values()))
assert PREPARATION.compiled == bool(outer.dispatcher.stats.cache_misses) and PREPARATION.cpu_s
"""
CALLEE = "from moregin.core.compiled import Kernel\n@Kernel\ndef inner():\n    return {}\n"


@pytest.mark.slow
def test_the_cache_notices_a_change_in_a_kernel_of_another_file_and_no_other(tmp_path, write):
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(moregin.__path__[0], tmp_path / "moregin", ignore=ignored)
    write("moregin/caller.py", CALLER)

    def result_and_compilations():
        command = [sys.executable, "-B", "-c", "import moregin.caller"]
        environment = {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output(command, env=environment, text=True).split()

    write("moregin/callee.py", CALLEE.format(1))
    assert result_and_compilations() == ["11", "1"]
    write("moregin/plain.py", "X = 1")
    write("moregin/callee.py", CALLEE.format(1))
    assert result_and_compilations() == ["11", "0"]
    write("moregin/callee.py", CALLEE.format(2))
    assert result_and_compilations() == ["12", "1"]


@pytest.mark.slow
def test_parallel_jobs_compile_once_and_share_the_result(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    jobs = [
        subprocess.Popen(
            [sys.executable, "-c", STEP], env=environment, stdout=subprocess.PIPE, text=True
        )
        for _ in range(3)
    ]
    assert sorted(job.communicate()[0].split() for job in jobs) == [
        ["0.500", "0"],
        ["0.500", "0"],
        ["0.500", "1"],
    ]


@pytest.mark.slow
def test_the_inner_loops_are_vectorised(tmp_path):
    script = (
        STEP
        + """
from moregin.models import neumf_loops
block = row_sums.aligned_zeros(3, 10, np.float32)
row_sums.gather_add(np.array([0, 0, 1]), rows, rows, block, block)
neumf_loops.relu_gradient(block, block)
for kernel in adam._read, adam._step_rows, row_sums.gather_add, neumf_loops.relu_gradient:
    print(" x float>" in "".join(kernel.dispatcher.inspect_llvm().values()))
"""
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}  # cached code cannot be inspected
    printed = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert printed.stdout.split()[2:] == ["True"] * 4, printed.stderr


@pytest.mark.slow
def test_other_versions_of_numba_get_its_public_api_and_the_same_result(tmp_path):
    script = f"from moregin.core import compiled\ncompiled.SHORTCUT_VERSIONS = (){STEP}"
    script += "print('_nrt' in adam._step_rows.dispatcher.targetoptions)"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    printed = [
        subprocess.run(
            [sys.executable, "-c", script], env=environment, capture_output=True, text=True
        ).stdout.split()
        for _ in range(2)
    ]
    assert printed == [["0.500", "1", "False"], ["0.500", "0", "False"]]


@pytest.mark.slow
def test_kernels_run_where_no_folder_can_hold_the_cache(tmp_path):
    # A file in a folder's place stops root too, which permissions do not.
    package = tmp_path / "moregin"
    shutil.copytree(moregin.__path__[0], package, ignore=shutil.ignore_patterns("__pycache__"))
    for blocked in (
        tmp_path / "home",
        package / "core/__pycache__",
        package / "models/__pycache__",
    ):
        blocked.touch()
    script = f"import logging\nlogging.basicConfig(level='INFO'){STEP}"
    environment = {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert done.stdout.split() == ["0.500", "1"], done.stderr
    assert done.stderr.count("Set NUMBA_CACHE_DIR") == 1
