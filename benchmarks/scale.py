"""Every stage on synthetic data: Movies' size, ten times that, and the shapes of Songs, AMBAR and MovieLens-32M.

python benchmarks/scale.py [1x] [10x] [songs] [ambar] [32m] [--cores 2]
"""

import argparse
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

import like_movielens
from harness import ROOT, WORK, jobs_of, print_machine, print_table, run_workflow
from moregin.datasets import ambar, synthetic

MOVIES = {"genres": 18, "clusters": 12, "na_share": 0.72, "eu_share": 0.23}
SHAPES: dict[str, dict[str, Any]] = {
    "1x": {"users": 6040, "items": 3700, "ratings": 1_000_000, **MOVIES},
    "10x": {"users": 60_400, "items": 10_000, "ratings": 10_000_000, **MOVIES},
    "songs": {"users": 30_759, "items": 16_380, "ratings": 1_777_981, "genres": 14, "clusters": 12}
    | {"na_share": 0.64, "eu_share": 0.29},
}
AMBAR = {"users": 31_013, "items": 443_921, "ratings": 3_311_462}
ARTISTS, COUNTRIES = 30_667, 140


def write_like_ambar(folder: Path) -> None:
    """AMBAR's four files: Songs' shape, and a long tail of tracks with a few ratings each."""
    settings = SHAPES["songs"] | {"users": AMBAR["users"], "items": 25_000, "ratings": 2_100_000}
    head, labels = map(pd.DataFrame, synthetic.generate(synthetic.Settings(**settings)))
    random = np.random.default_rng(1)
    rare = np.arange(settings["items"], AMBAR["items"]) + 1
    items = np.sort([*rare, *random.choice(rare, AMBAR["ratings"] - len(head) - len(rare))])
    # Neighbouring rows get different users, so nobody rates a track twice.
    users = np.resize(random.permutation(AMBAR["users"]) + 1, len(items))
    tail = pd.DataFrame({"user": users, "item": items, "rating": random.integers(1, 6, len(items))})
    ratings = pd.concat([head[tail.columns], tail]).sort_values("user", kind="stable")

    def drawn(values: Any, count: int) -> Any:
        return random.choice(np.asarray(values), count)

    countries = [f"Country {number}" for number in range(COUNTRIES)]
    tracks = np.arange(AMBAR["items"])
    artists, genres = tracks % ARTISTS, np.resize(labels["categories"].to_numpy(), len(tracks))
    tables = {
        "ratings": ratings.rename(columns={"user": "user_id", "item": "track_id"}),
        "items": {
            "track_id": tracks + 1,
            "artist_id": artists,
            "duration": random.integers(60, 600, len(tracks)),
            **dict.fromkeys(ambar.STYLES, genres),
        },
        "providers": {
            "artist_id": artists[:ARTISTS],
            "gender": drawn(["female", "male", "undefined"], ARTISTS),
            "country": drawn(countries, ARTISTS),
            **dict.fromkeys(ambar.STYLES, genres[:ARTISTS]),
            "continent": np.resize(labels["groups"].str[:2].to_numpy(), ARTISTS),
        },
        "users": {
            "user_id": np.arange(AMBAR["users"]) + 1,
            "country": drawn(countries, AMBAR["users"]),
            "gender": drawn(["F", "M"], AMBAR["users"]),
            "continent": drawn(synthetic.CONTINENTS, AMBAR["users"]),
        },
    }
    folder.mkdir(parents=True)
    for role, columns in tables.items():
        pd.DataFrame(columns).to_csv(folder / ambar.FOLDER.files[role][0], index=False)


def config_of(shape: str, folder: Path) -> dict[str, Any]:
    if shape == "32m":
        entry = like_movielens.write_zip(folder / "data")
        return {"run": [shape], "datasets": {shape: entry | {"title": "32M shape (synthetic)"}}}
    if shape == "ambar":
        write_like_ambar(folder / "data")
        entry = {"folder": "data", "title": "AMBAR's shape, synthetic"}
        return {"run": ["ambar"], "protocol": "paper", "datasets": {"ambar": entry}}
    if shape != "songs":
        return {
            "run": [shape],
            "protocol": "paper",
            "datasets": {shape: {"synthetic": SHAPES[shape]}},
        }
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
        stage = job["rule"]
        if place := {"train": -2, "try_settings": -2, "rerank": -1}.get(stage):
            stage += f" {words[place]}"
        cpu, peak = stages.get(stage, (0, 0))
        stages[stage] = cpu + job["cpu_s"], max(peak, job["peak_mb"])
    return stages


def main(shapes: list[str], cores: int) -> None:
    print_machine()
    measured, walls = {}, []
    for shape in shapes:
        shutil.rmtree(folder := WORK / shape, ignore_errors=True)
        wall = run_workflow(folder, config_of(shape, folder), f"--cores={cores}")
        walls += [f"{wall:.0f}", ""]
        measured[shape] = stages_of(folder)
    rows = [
        [stage, *(f"{value:.0f}" for own in measured.values() for value in own.get(stage, (0, 0)))]
        for stage in dict.fromkeys(stage for own in measured.values() for stage in own)
    ]
    header = ["Stage", *(f"{shape} {unit}" for shape in shapes for unit in ("CPU s", "MB"))]
    print_table("Synthetic data", header, [*rows, [f"wall s, --cores {cores}", *walls]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=[*SHAPES, "ambar"])
    parser.add_argument("--cores", type=int, default=2)
    main(**vars(parser.parse_args()))
