"""Running the workflow in a scratch folder, and printing what was measured."""

import json
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "benchmarks" / "work"
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}


def run_workflow(folder: Path, config: dict[str, Any], *options: str, **environment: str) -> float:
    """Wall seconds. Snakemake's own output goes to the folder's run.log."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    command = [sys.executable, "-m", "snakemake", "--configfile", "config.json"]
    command += ["--snakefile", str(ROOT / "Snakefile"), *options]
    started = time.monotonic()
    with (folder / "run.log").open("a") as log:
        done = subprocess.run(
            command, cwd=folder, env=os.environ | environment, stdout=log, stderr=log
        )
    if done.returncode:
        sys.exit(f"The workflow failed; see {folder / 'run.log'}")
    return time.monotonic() - started


def jobs_of(folder: Path) -> list[dict[str, Any]]:
    """Each job's time and memory."""
    return json.loads((folder / "results" / "provenance.json").read_text())["jobs"]


def least_cpu_time(task: Callable[[], object]) -> float:
    """Of three runs; or of one, if that takes long."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 20:
        started = time.process_time()
        task()
        times.append(time.process_time() - started)
    return min(times)


def print_table(title: str, header: list[str], rows: list[list[Any]]) -> None:
    lines = (header, ["---"] * len(header), *rows)
    print(
        f"\n{title}\n",
        *(f"| {' | '.join(map(str, line))} |" for line in lines),
        sep="\n",
        flush=True,
    )


def print_machine() -> None:
    print(
        f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}",
        flush=True,
    )
