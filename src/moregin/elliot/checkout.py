"""Checks of Elliot's checkout and its Python, made before any job starts."""

import platform
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from moregin.core.errors import InputError
from moregin.elliot import VERSION

REQUIRED_MODULES = ("tensorflow", "hyperopt", "sklearn", "pandas", "tqdm", "yaml", "PIL")
FIND_MISSING = (
    "import importlib.util as u, sys; print(*(m for m in sys.argv[1:] if not u.find_spec(m)))"
)


def check_checkout(elliot: Mapping[str, str | None], with_conda: bool) -> None:
    """Raise an error unless the config's `elliot` section names a usable Elliot.

    It must name a checkout of the right version, and a Python that has Elliot's requirements. The
    Python may be left out if Snakemake creates a conda environment.
    """
    if not (home := elliot.get("home")):
        raise InputError(
            f"elliot.home: this needs a checkout of Elliot {VERSION}, and none is named"
        )
    package = Path(home) / "elliot"
    if not (package / "run.py").is_file() or not (package / "__init__.py").is_file():
        raise InputError(f"elliot.home: {home} is no checkout of Elliot: it lacks elliot/run.py")
    source = (package / "__init__.py").read_text(encoding="utf-8")
    found = re.search(r"__version__\s*=\s*['\"](.+?)['\"]", source)
    if not found or found[1] != VERSION:
        raise InputError(
            f"elliot.home: {home} holds Elliot {found[1] if found else '?'}, not {VERSION}"
        )
    if python := elliot.get("python"):
        _check_python(python)
    elif not with_conda:
        raise InputError(
            "elliot.python: name a Python that has Elliot's requirements, or add `--sdm conda` "
            "to have Snakemake create the environment in envs/elliot.yaml"
        )
    elif (machine := platform.machine()) != "x86_64":
        raise InputError(
            f"elliot.python: envs/elliot.yaml cannot be installed on this {machine} machine, since "
            "TensorFlow 2.3 has wheels for x86-64 only; name a Python that has Elliot's requirements"
        )


def _check_python(python: str) -> None:
    if not shutil.which(python):
        raise InputError(f"elliot.python: {python} is not a program")
    # The run uses -I too, which hides PYTHONPATH, the user's packages and the current folder.
    command = [python, "-I", "-c", FIND_MISSING, *REQUIRED_MODULES]
    try:
        result = subprocess.run(command, capture_output=True, text=True)
    except OSError as error:
        raise InputError(f"elliot.python: {python} cannot be started: {error.strerror}") from None
    if result.returncode or result.stdout.strip():
        lacking = result.stdout.strip() or "a working Python 3"
        raise InputError(
            f"elliot.python: {python} lacks {lacking}; envs/elliot.yaml lists what it needs. "
            "Packages on PYTHONPATH or from `pip install --user` do not count"
        )
