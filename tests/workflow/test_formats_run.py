"""Other formats, and the settings for reading them, through the workflow."""

import gzip

import pandas as pd
import pytest

from moregin.files.store import load_dataset
from support.workflow import snakemake


@pytest.mark.slow
def test_formats_settings_and_popularity_reach_a_trec_run(tmp_path, write):
    # Each user's later rating, always of c, is in the test set.
    rows = [
        f"{user}::{item}::5::{day}/02/2024" for user in "uv" for item, day in (("c", 2), ("a", 1))
    ]
    write("ratings.dat.gz", gzip.compress("\n".join(rows).encode()))
    write("own.item", "item_id:token\tclass:token_seq\na\tX Y\né\tX\nc\tY\n".encode("cp1252"))
    write("users/0.parquet", pd.DataFrame({"user": ["u", "v"], "age": [20, 30]}).to_parquet())
    write("theirs.run", "u Q0 c 2 0.1 x\nu Q0 é 1 0.9 x\n".encode("utf-16"))
    entry = {
        "ratings": "ratings.dat.gz",
        "items": "own.item",
        "users": "users",
        "candidates": {"Theirs": "theirs.run"},
        "columns": {"groups": "popularity"},
        "encoding": {"items": "cp1252", "candidates": "utf-16"},
        "time_format": "%d/%m/%Y",
    }
    snakemake(
        tmp_path,
        {"run": ["own"], "datasets": {"own": entry}, "models": [], "rerankers": ["OR"]},
        "trec",
    )
    run = tmp_path / "results/own/external/Theirs/seed42/OR.trec"
    assert run.read_bytes() == "u Q0 é 1 2 Theirs-OR\nu Q0 c 2 1 Theirs-OR\n".encode()
    dataset, _ = load_dataset(tmp_path / "results/own/data/split.npz")
    assert dataset.item_columns() == {
        "item": ["a", "c", "é"],
        "groups": ["head", "tail", "tail"],
        "categories": ["X|Y", "Y", "X"],
    }
    assert dataset.user_attributes == {"age": ["20", "30"]}
