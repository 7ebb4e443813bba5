"""Every stage on synthetic data: the size of Movies, ten times that, and the shape of Songs.

python benchmarks/scale.py [1x] [10x] [songs]
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from harness import ROOT, WORK, jobs_of, print_machine, print_table, run_workflow
from moregin.datasets import synthetic

MOVIES = {"genres": 18, "clusters": 12, "na_share": 0.72, "eu_share": 0.23}
SHAPES: dict[str, dict[str, Any]] = {
    "1x": {"users": 6040, "items": 3700, "ratings": 1_000_000, **MOVIES},
    "10x": {"users": 60_400, "items": 10_000, "ratings": 10_000_000, **MOVIES},
    "songs": {"users": 30_759, "items": 16_380, "ratings": 1_777_981, "genres": 14, "clusters": 12}
    | {"na_share": 0.64, "eu_share": 0.29},
}


def config_of(shape: str, folder: Path) -> dict[str, Any]:
    if shape != "songs":
        return {"run": [shape], "datasets": {shape: {"synthetic": SHAPES[shape]}}}
    # The shipped config, on one file that holds ratings and attributes together.
    config = yaml.safe_load((ROOT / "configs/songs.yaml").read_text())
    config["datasets"]["songs"] |= {"title": "Songs shape (synthetic)", "paper": None}
    ratings, items = map(pd.DataFrame, synthetic.generate(synthetic.Settings(**SHAPES[shape])))
    (folder / "data").mkdir(parents=True)
    both = ratings.merge(items).rename(columns={"groups": "continent", "categories": "genre"})
    both.to_csv(folder / "data/songs.csv", index=False)
    return config


def stages_of(folder: Path) -> dict[str, tuple[float, int]]:
    """CPU seconds over all of a stage's jobs, and the largest job's MB."""
    stages: dict[str, tuple[float, int]] = {}
    for job in jobs_of(folder):
        words = job["name"].split()
        stage = {"train": f"train {words[-2:][0]}", "rerank": f"rerank {words[-1]}"}.get(
            job["rule"], job["rule"]
        )
        cpu, peak = stages.get(stage, (0, 0))
        stages[stage] = cpu + job["cpu_s"], max(peak, job["peak_mb"])
    return stages


def main(shapes: list[str]) -> None:
    print_machine()
    measured, walls = {}, []
    for shape in shapes:
        shutil.rmtree(folder := WORK / shape, ignore_errors=True)
        walls += [f"{run_workflow(folder, config_of(shape, folder), '--cores=2'):.0f}", ""]
        measured[shape] = stages_of(folder)
    rows = [
        [stage, *(f"{value:.0f}" for own in measured.values() for value in own.get(stage, (0, 0)))]
        for stage in measured[shapes[0]]
    ]
    header = ["Stage", *(f"{shape} {unit}" for shape in shapes for unit in ("CPU s", "MB"))]
    print_table("Synthetic data", header, [*rows, ["wall s, on 2 cores", *walls]])


if __name__ == "__main__":
    main(sys.argv[1:] or list(SHAPES))
