import os
import subprocess
import sys
import zipfile

import pytest

from support.workflow import ROOT, TINY, read_rows

pytestmark = pytest.mark.slow


def test_a_wheel_runs_the_workflow_in_the_current_folder(tmp_path):
    build = [
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target",
        "wheel",
        "--directory",
        tmp_path,
    ]
    subprocess.run(build, cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    (tmp_path / "config.yaml").write_text(repr(TINY))
    done = subprocess.run(
        [sys.executable, "-m", "moregin", "run", "--cores", "2"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "site/moregin/bundled" in done.stderr, done.stderr
    assert (
        len(read_rows(tmp_path / "results/metrics.csv")) == 12
        and (tmp_path / "results/report.html").exists()
    )
