import subprocess
import sys

import pytest

from moregin.pipeline.fingerprints import PACKAGE, module_digest, script_digest
from support.workflow import ROOT

FILES = {
    "methods.py": "import json, numpy, helper\nfrom .near import x\nfrom lib.deep import y\ndef f():\n    import late",
    "helper.py": "",
    "near.py": "",
    "late.py": "",
    "unused.py": "",
    "lib/__init__.py": "",
    "lib/deep.py": "from . import deeper",
    "lib/deeper.py": "",
    "lib/unused.py": "",
}


def digest(folder, use):
    code = "import sys; from moregin.pipeline.fingerprints import *; print(component_digest(sys.argv[1]))"
    command = [sys.executable, "-c", code, use]
    return subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout


@pytest.mark.parametrize("use", ["methods.py:f", "methods:f"])
def test_a_fingerprint_follows_imports_of_every_form_and_nothing_else(write, tmp_path, use):
    for name, text in FILES.items():
        write(name, text)
    seen = [digest(tmp_path, use)]
    for name, text in FILES.items():
        write(name, f"{text}\n# changed")
        seen.append(digest(tmp_path, use))
        assert (seen[-1] == seen[-2]) == name.endswith("unused.py"), name
    write("numpy-99.dist-info/METADATA", "Name: numpy\nVersion: 99\n")
    assert digest(tmp_path, use) != seen[-1]


def test_every_table_and_template_of_the_package_is_in_some_jobs_fingerprint():
    sources = [module_digest("moregin.datasets.movielens")]
    digests = [*sources, *map(script_digest, (ROOT / "scripts").glob("*.py"))]
    covered = {file for one in digests for file in one.files}
    shipped = [*PACKAGE.rglob("*.csv"), *PACKAGE.rglob("templates/*")]
    assert len(shipped) > 5 and set(map(str, shipped)) <= covered
