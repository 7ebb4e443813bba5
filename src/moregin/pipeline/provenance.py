"""The record of where a run's numbers came from."""

import json
import platform
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any

import moregin
from moregin.pipeline.seals import read_seal
from moregin.report.results import Results

LIBRARIES = ("numpy", "numba", "scipy", "pandas", "pyarrow", "matplotlib")


def provenance(
    config: Mapping[str, Any],
    experiments: Sequence[Results],
    descriptions: Sequence[Mapping[str, Any]],
    outputs: Iterable[str],
) -> dict[str, Any]:
    """Gather the versions, inputs and config, and the jobs that the seals of `outputs` lead to."""
    runs = [run for results in experiments for row in results.details.values() for run in row]
    trainings = [run["training"] for run in runs]
    rerankings = [outcome["facts"] for run in runs for outcome in run["rerankers"].values()]
    by_elliot = [training["elliot"] for training in trainings if "elliot" in training]
    jobs = _jobs_behind(outputs)
    return {
        "written": datetime.now(UTC).isoformat(timespec="seconds"),
        "commit": _commit(),
        "versions": {
            "moregin": moregin.__version__,
            "python": platform.python_version(),
            **{name: version(name) for name in ("snakemake", *LIBRARIES)},
        },
        "platform": f"{platform.system()} {platform.machine()}",
        # On a cluster the jobs may have run on several.
        "processor": "; ".join(sorted({job["processor"] for job in jobs})),
        "engines": config["engine"],
        "elliot_versions": next((usage["versions"] for usage in by_elliot), None),
        "seeds": config["seeds"],
        "sha256": {
            path: digest
            for holder in (*descriptions, *trainings, *rerankings)
            for path, digest in holder.get("sources", {}).items()
        },
        "config": config,
        "stages": _stages(jobs),
        "jobs": jobs,
    }


def _jobs_behind(outputs: Iterable[str]) -> list[dict[str, Any]]:
    jobs: dict[str, dict[str, Any]] = {}
    visited: set[str] = set()

    def visit(path: str) -> None:
        if path not in visited and (sealed := read_seal(path)):
            visited.add(path)
            for source in sealed.inputs:
                visit(source)
            if sealed.job:  # A result that was only touched may have none.
                jobs[sealed.job["name"]] = sealed.job

    for path in outputs:
        visit(path)
    return list(jobs.values())


def _stages(jobs: Sequence[Mapping[str, Any]]) -> dict[str, dict[str, float]]:
    stages = {}
    for rule in dict.fromkeys(job["rule"] for job in jobs):
        alike = [job for job in jobs if job["rule"] == rule]
        times = {key: round(sum(job[key] for job in alike), 1) for key in ("wall_s", "cpu_s")}
        stages[rule] = {
            "jobs": len(alike),
            **times,
            "peak_mb": max(job["peak_mb"] for job in alike),
        }
    return stages


def _commit() -> str | None:
    """Return the checkout's commit, or the one that pip installed from. A plain wheel has none."""
    root = Path(moregin.__file__).parents[2]
    if (root / ".git").exists() and (root / "Snakefile").exists():
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        try:
            done = subprocess.run(command, cwd=root, capture_output=True, text=True)
            return done.stdout.strip() or None
        except FileNotFoundError:
            return None
    for installed in distributions(name="moregin"):
        origin = json.loads(installed.read_text("direct_url.json") or "{}")
        return origin.get("vcs_info", {}).get("commit_id")
    return None
