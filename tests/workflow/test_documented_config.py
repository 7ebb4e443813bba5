"""The documented config keys: what a dry run plans with them, and what `splits` exports."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

from moregin.datasets import synthetic
from support.commands import loopback_mirrors, run_offline
from support.tables import flags, table
from support.workflow import read_rows, snakemake

pytestmark = pytest.mark.slow

MODELS = ["ItemKNN", "UserKNN", "BPRMF", "SVDpp", "NeuMF"]
SHARED_KEYS = yaml.safe_load("""
    k: 5
    top_n: 30
    models: [ItemKNN, UserKNN, BPRMF, SVDpp, NeuMF]
    rerankers: [OR, Joint]
    split: {method: random, test_fraction: 0.3, seed: 7}
    category_counting: split
    group_targets: catalogue
    sweep_weights: [0.5, 3]
    settings:
      ItemKNN: {neighbors: [5, 10]}
      UserKNN: {neighbors: 5, variant: textbook}
      BPRMF: {epochs: 2, factors: 4, lr: 0.05, bias_regularization: 0.1, user_regularization: 0.1,
              positive_item_regularization: 0.1, negative_item_regularization: 0.1}
      SVDpp: {epochs: 2, factors: 4, batch_size: 64, lr: 0.05, reg_w: 0.01, reg_b: 0.01}
      NeuMF: {epochs: 2, factors: 4, batch_size: 64, lr: 0.01, m: 2}
      CL: {weight: 0.5}
      PF: {exposure: false}
      MOReGIn: {buckets: each}
      Joint: {weight: 8, tolerance: 0.01, exposure: true}
""")
RATINGS, ITEMS = map(pd.DataFrame, synthetic.generate(synthetic.Settings(20, 40, 300)))


@pytest.fixture
def movielens(write):
    """A folder where two users rate six movies, in the order of their ids."""
    write("ml-1m/movies.dat", "".join(f"{n}::Film {n} (1990)::Drama|War\n" for n in "123456"))
    ratings = "".join(f"{user}::{n}::4::100{n}\n" for user in "12" for n in "123456")
    return Path(write("ml-1m/ratings.dat", ratings)).parent


def planned(folder, config, *options):
    """The paths under results/ that a dry run names, and the final lists among them."""
    paths = set(re.findall(r"\bresults/([\w./-]+)", snakemake(folder, config, "-n", *options)))
    return paths, {path for path in paths if re.fullmatch(r"([^/]+/){3}seed\d+/\w+\.tsv", path)}


def lists(rows, seeds, rerankers):
    return {f"{row}/seed{seed}/{name}.tsv" for row in rows for seed in seeds for name in rerankers}


def test_the_default_is_the_movies_experiment_and_its_replay(tmp_path):
    rows = [
        f"{name}/builtin/{model}" for name in ("movies", "movies_published") for model in MODELS
    ]
    assert planned(tmp_path, {})[1] == lists(rows, [42], ["OR", "CL", "PF", "MOReGIn", "Joint"])


def test_the_keys_at_the_top_and_in_each_kind_of_entry(tmp_path, write, movielens):
    flags(tmp_path, ratings=RATINGS, items=ITEMS, outside=table("user item score", (1, 1, 0.5)))
    sizes = {"users": 50, "items": 60, "ratings": 900, "genres": 4, "clusters": 2}
    books = {
        "ratings": "ratings.csv",
        "items": "items.csv",
        "separator": "|",
        "columns": {"item": ["isbn", "item"], "rating": None},
        "candidates": {"LightGCN": "outside.csv"},
        "title": "My books",
        "paper": None,
    }
    datasets = {
        "books": SHARED_KEYS | books,
        "made": {"synthetic": sizes | {"na_share": 0.5, "eu_share": 0.3, "seed": 3}},
        "films": {
            "movielens": movielens.name,
            "continents": "omdb",
            "links": write("links.csv", "movieId,imdbId,tmdbId\n1,1,\n"),
            "country_overrides": write("more.csv", "country,continent\nAtlantis,Europe\n"),
            "compare_with": "authors",
            "paper": "movies",
        },
        "movies": {"continents": "omdb", "compare_with": None},
    }
    with loopback_mirrors() as (mirrors, _):
        omdb = {"url": mirrors["ml-1m.zip"].partition("?")[0], "cache": "answers.sqlite"}
        config = {"run": list(datasets), "datasets": datasets, "omdb": omdb, "mirrors": mirrors}
        paths, found = planned(tmp_path, SHARED_KEYS | config, "--config", "seeds=[1,2]")
    rows = [f"{dataset}/builtin/{model}" for dataset in datasets for model in MODELS]
    assert found == lists([*rows, "books/external/LightGCN"], [1, 2], ["OR", "Joint"])
    assert {"books/builtin/ItemKNN/grid.json", "films/data/omdb-differences.csv"} <= paths
    assert "movies/data/omdb-continents.csv" in paths
    assert "movies/data/omdb-differences.csv" not in paths


def test_the_sensitivity_target_tries_the_counting_that_is_not_configured(tmp_path):
    config = {"run": ["demo"], "models": ["ItemKNN"], "category_counting": "split"}
    paths, _ = planned(tmp_path, config, "sensitivity")
    assert "demo/sensitivity/genres_first/builtin/ItemKNN/seed42/CL.tsv" in paths
    assert {f"tables/sensitivity.{form}" for form in ("md", "csv", "tex")} <= paths


def test_both_engines_and_the_parity_target(tmp_path, write):
    """The checkout and its Python are stand-ins, which a dry run only looks at."""
    write("elliot/__init__.py", "__version__ = '0.3.1'\n")
    write("elliot/run.py", "")
    Path(python := write("python", "#!/bin/sh\n")).chmod(0o755)
    config = {"run": ["demo"], "models": ["ItemKNN"], "rerankers": ["OR"]}
    config |= {"engine": ["builtin", "elliot"], "elliot": {"home": str(tmp_path), "python": python}}
    paths, found = planned(tmp_path, config, "all", "parity")
    assert found == lists(["demo/builtin/ItemKNN", "demo/elliot/ItemKNN"], [42], ["OR"])
    assert {f"tables/parity.{form}" for form in ("md", "csv", "tex")} <= paths


def test_local_files_are_split_as_their_entries_say_and_need_no_download(tmp_path, movielens):
    """The two entries have different protocols, and so different models."""
    shutil.make_archive(movielens, "zip", tmp_path, movielens.name)
    ratings = RATINGS.sample(frac=1, random_state=0).assign(timestamp=range(len(RATINGS)))
    both = ratings.merge(ITEMS).replace(r"\|", ";", regex=True).rename(columns={"item": "isbn"})
    continents = pd.DataFrame({"movie_id": range(1, 6), "continent": "Europe|Asia"})
    flags(tmp_path, both=both, continents=continents)
    datasets = {
        "movies": {"movielens": "ml-1m.zip", "continents": "continents.csv"},
        "books": {
            "ratings": "both.csv",
            "columns": {"item": "isbn"},
            "separator": ";",
            "split": {"method": "global_temporal", "test_fraction": 0.25},
        },
    }
    assert not run_offline(tmp_path, {"run": list(datasets), "datasets": datasets}, "splits")

    def exported(dataset, name, columns):
        rows = read_rows(tmp_path / f"results/{dataset}/data/{name}.tsv", "\t")
        return {tuple(row[column] for column in columns) for row in rows}

    # The sixth movie has no continent, so the paper's protocol drops it.
    assert exported("movies", "test", ["user", "item"]) == {("1", "5"), ("2", "5")}
    assert exported("movies", "items", ["groups", "categories"]) == {("Europe|Asia", "Drama|War")}
    latest = ratings.nlargest(len(ratings) // 4, "timestamp")[["user", "item"]].astype(str)
    assert exported("books", "test", latest) == set(latest.itertuples(index=False))
    rated = both[["isbn", "categories"]].astype(str)
    assert exported("books", "items", ["item", "categories"]) == set(rated.itertuples(index=False))
