"""The CPU time of the default run, beside that of an earlier commit's default run.

    python benchmarks/default_run.py --movielens PATH --authors-table PATH [--configfile FILE]

Both start from a fresh copy of their code, local data and an empty compile cache. They run at the
same time, so that other load on the machine slows both alike. The time is that of Snakemake and all
its jobs.
"""

import argparse
import os
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import yaml

from harness import ROOT, WORK, jobs_of, print_machine, print_table, run_workflow

RELEASE = "d0c0dbd"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    for name in ("movielens", "authors-table"):
        parser.add_argument(f"--{name}", type=os.path.abspath, required=True)
    parser.add_argument("--beside", default=RELEASE, metavar="COMMIT", help=f"default: {RELEASE}")
    parser.add_argument("--configfile", type=Path, help="this checkout runs it, not the default")
    given = parser.parse_args()
    config = yaml.safe_load(given.configfile.read_bytes()) if given.configfile else {}
    work = WORK / "default_run"
    shutil.rmtree(work, ignore_errors=True)
    print_machine()

    # The release has no `authors_table`, and reads the same file as `continents`.
    key = "continents" if given.beside == RELEASE else "authors_table"

    def local_data(table_key: str) -> dict[str, Any]:
        movies = {"movielens": given.movielens, table_key: given.authors_table}
        return {"datasets": {"movies": movies}}

    config |= local_data("authors_table")
    runs = {
        given.beside: (
            export(given.beside, work / "earlier-code"),
            work / "earlier",
            local_data(key),
        ),
        "This checkout": (copy_checkout(work / "code"), work / "present", config),
    }
    with ProcessPoolExecutor(len(runs), max_tasks_per_child=1) as pool:
        started = [pool.submit(cpu_by_rule, *run) for run in runs.values()]
    earlier, present = (run.result() for run in started)
    rows = [
        [rule, f"{earlier[rule]:.1f}", f"{present[rule]:.1f}"]
        for rule, _ in (earlier | present).most_common()
    ]
    rows.append(["all", f"{earlier.total():.1f}", f"{present.total():.1f}"])
    print_table("CPU seconds", ["Rule", *runs], rows)
    print(f"\nRatio: {present.total() / earlier.total():.2f}")


def export(commit: str, folder: Path) -> Path:
    """Write a commit's files into a folder."""
    folder.mkdir(parents=True)
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return folder


def copy_checkout(folder: Path) -> Path:
    """Copy the present files, without what git ignores, such as Python's bytecode."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return folder


def cpu_by_rule(root: Path, folder: Path, config: dict[str, Any]) -> Counter[str]:
    """Run one checkout's workflow. This needs a process of its own, whose children it counts."""
    environment = {"PYTHONPATH": str(root / "src"), "NUMBA_CACHE_DIR": str(folder / "compiled")}
    before = os.times()
    run_workflow(folder, config, "--cores=2", root=root, **environment)
    after, seconds = os.times(), Counter[str]()
    for job in jobs_of(folder):
        seconds[job["rule"]] += job["cpu_s"]
    whole = sum(after[2:4]) - sum(before[2:4])  # These are the children's user and system time.
    seconds["Snakemake and the rest"] = whole - seconds.total()
    return seconds


if __name__ == "__main__":
    main()
