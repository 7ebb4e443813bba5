"""The loops that stand in for hand-written LLVM under an untested version of numba."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import hashlib
import numpy as np
from moregin.models import row_sums

random = np.random.default_rng(0)
users, items = (row_sums.aligned_zeros(n, 40, np.float32) for n in (5, 30))
items[:, :40] = random.normal(size=(30, 40))
offsets, columns = np.arange(0, 51, 10), random.integers(30, size=50).astype(np.uint32)
row_sums.gather_add(offsets, columns, np.arange(5), items, users)
row_sums.scatter_add(offsets, columns, np.arange(5), items, users)
assert np.isfinite(users).all()
print(row_sums.WRITES_LLVM, hashlib.sha256(users.tobytes() + items.tobytes()).hexdigest())
"""


@pytest.mark.slow
def test_plain_loops_give_the_same_bits_as_vector_instructions(tmp_path):
    def run(name, versions):
        script = (
            f"from moregin.core import compiled\ncompiled.SHORTCUT_VERSIONS = {versions}{SCRIPT}"
        )
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / name)}
        command = [sys.executable, "-c", script]
        return subprocess.check_output(command, env=environment, text=True).split()

    vector, plain = run("vector", "compiled.SHORTCUT_VERSIONS"), run("plain", "()")
    assert plain == ["False", vector[1]]
