"""Real Snakemake, in a folder of its own."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
SHARED = Path(os.environ.get("MOREGIN_SHARED", ROOT.parent / "shared"))
TINY = {
    "run": ["demo"],
    "datasets": {"demo": {"synthetic": {"users": 60, "items": 200, "ratings": 1200}}},
    "models": ["ItemKNN"],
    "rerankers": ["OR", "MOReGIn"],
}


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
    done = subprocess.run(
        command(folder, config, *options, root=root),
        capture_output=True,
        text=True,
        env=os.environ | environment,
        cwd=folder,
    )
    printed = done.stdout + done.stderr
    assert bool(done.returncode) == fails and "Traceback" not in printed, printed[-4000:]
    return printed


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
