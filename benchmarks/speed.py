"""The built-in engine beside Elliot and its peers, and the re-rankers beside a sort.

    python benchmarks/speed.py --movielens PATH --continents PATH \\
        --elliot-home PATH --elliot-python PATH

docs/performance.md has the method and the figures. Elliot takes most of the time; without its two
options it is left out.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from harness import ONE_THREAD, WORK, jobs_of, print_machine, print_table, run_workflow

CORES = 2
TARGETS = {"ItemKNN": 15, "UserKNN": 15, "BPRMF": 100, "SVDpp": 60, "NeuMF": 10, "all five": 150}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    for name in ("movielens", "continents", "elliot-home", "elliot-python"):
        parser.add_argument(f"--{name}", type=os.path.abspath, required="elliot" not in name)
    parser.add_argument(
        "--reuse-elliot", action="store_true", help="take its side from the last run"
    )
    given = parser.parse_args()
    config = {
        "run": ["movies"],
        "datasets": {"movies": {"movielens": given.movielens, "continents": given.continents}},
    }
    theirs, ours = WORK / "elliot", WORK / "builtin"
    print_machine()

    if given.elliot_home and not given.reuse_elliot:
        shutil.rmtree(theirs, ignore_errors=True)
        elliot = {"elliot": {"home": given.elliot_home, "python": given.elliot_python}}
        longest_first = "--prioritize", "results/movies/elliot/SVDpp/seed42/candidates.npz"
        run_workflow(theirs, config | elliot, f"--cores={CORES}", *longest_first)

    shutil.rmtree(ours, ignore_errors=True)
    cache = {"NUMBA_CACHE_DIR": str(ours / "compiled")}  # empty, for a run from nothing
    wall = run_workflow(ours, config, f"--cores={CORES}", **cache)
    peak = max(job["peak_mb"] for job in jobs_of(ours))
    print(
        f"\nThe whole run from nothing, on {CORES} cores: {wall:.0f} s; its largest job: {peak} MB"
    )
    # One thread a job, but two jobs at a time, as Elliot's were: a busy neighbour slows a core.
    one_thread = "--set-threads", "train=1", "--forcerun=train"
    run_workflow(ours, config, f"--cores={CORES}", *one_thread, **cache)

    own = usage_by_model(jobs_of(ours), "train")
    rows = [[model, f"{cpu:.1f}", peak] for model, (cpu, peak) in own.items()]
    header = ["Model", "Built-in CPU s", "MB"]
    if given.elliot_home or given.reuse_elliot:
        other = usage_by_model(jobs_of(theirs), "run_elliot")
        header += ["Elliot CPU s", "MB", "Ratio", "Target"]
        for row, (model, (cpu, _)) in zip(rows, own.items(), strict=True):
            row += [
                f"{other[model][0]:.0f}",
                other[model][1],
                f"{other[model][0] / cpu:.0f}×",
                f"{TARGETS[model]}×",
            ]
        # No schedule could beat this, and other load on the machine does not stretch it.
        least = max(
            other["all five"][0] / CORES, *(other[model][0] for model in list(TARGETS)[:-1])
        )
        print(
            f"Elliot's training alone needs at least {least:.0f} s on them: {least / wall:.0f}× (target 20×)"
        )
        if given.reuse_elliot:
            print("Elliot's figures are from an earlier run of this benchmark.")
    print_table("From split to top-1000 on disk, on one core", header, rows)

    for script in ("rerankers.py", "peers.py"):
        command = [
            sys.executable,
            str(Path(__file__).with_name(script)),
            str(ours / "results" / "movies"),
        ]
        subprocess.run(command, env=os.environ | ONE_THREAD | cache, check=True)


def usage_by_model(jobs: list[dict[str, Any]], rule: str) -> dict[str, tuple[float, int]]:
    """CPU seconds and peak MB."""
    usage = {
        model: (job["cpu_s"], job["peak_mb"])
        for model in TARGETS
        for job in jobs
        if job["rule"] == rule and model in job["name"].split()
    }
    times, peaks = zip(*usage.values(), strict=True)
    return usage | {"all five": (sum(times), max(peaks))}


if __name__ == "__main__":
    main()
