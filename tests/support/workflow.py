"""Real Snakemake, in a folder of its own."""

import csv
import gc
import json
import multiprocessing
import os
import runpy
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
SHARED = Path(os.environ.get("MOREGIN_SHARED", ROOT.parent / "shared"))
TINY = {
    "run": ["demo"],
    "datasets": {"demo": {"synthetic": {"users": 60, "items": 200, "ratings": 1200}}},
    "models": ["ItemKNN"],
    "rerankers": ["OR", "MOReGIn"],
}
# Importing Snakemake takes half of a short run, so most runs are forks of a process that has done it.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["snakemake.cli", "snakemake.report", "pydantic.main", "filelock"])


def command(folder, config, *options, root=ROOT):
    """The config may be text, as a user saved it."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "own.yaml").write_bytes(
        config if isinstance(config, bytes) else json.dumps(config).encode()
    )
    where = [
        "--configfile",
        folder / "own.yaml",
        "--directory",
        folder,
        "--snakefile",
        root / "Snakefile",
    ]
    return [sys.executable, "-m", "snakemake", *where, "--cores=2", *options]


def snakemake(folder, config, *options, fails=False, root=ROOT, **environment):
    """What it printed."""
    arguments = list(map(str, command(folder, config, *options, root=root)[2:]))
    with tempfile.NamedTemporaryFile() as output:
        given = arguments, folder, os.environ | environment, output.name
        run = FORKS.Process(target=_as_a_command, args=given)
        run.start(), run.join()
        printed = output.read().decode()
    assert bool(run.exitcode) == fails and "Traceback" not in printed, printed[-4000:]
    return printed


def _as_a_command(arguments, folder, environment, output):
    """Do in this process what `python -m` would."""
    file = os.open(output, os.O_WRONLY | os.O_APPEND)
    os.dup2(file, 1), os.dup2(file, 2), os.chdir(folder)
    os.environ.clear(), os.environ.update(environment)
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv = arguments
    gc.disable()  # Collecting would copy every page that the fork shares.
    runpy.run_module(arguments[0], run_name="__main__")


def rules_to_run(folder, config, *options, root=ROOT):
    printed = snakemake(folder, config, "--dry-run", *options, root=root)
    return {
        line.split()[1].rstrip(":")
        for line in printed.splitlines()
        if line.startswith(("rule ", "localrule "))
    }


def read_rows(path, delimiter=","):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def lists_in(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.glob("results/*/*/*/seed*/*.tsv")
    }
