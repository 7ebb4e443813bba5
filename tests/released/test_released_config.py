"""Every config key of the release d0c0dbd is still taken, as dry runs show.

released_config.yaml and released_songs.yaml are that release's config.yaml and configs/songs.yaml,
as a user would have copied them. Do not bring them up to date.
"""

import re
from pathlib import Path

import pytest

from released import made_up
from released.as_a_user import loopback_mirrors
from released.made_up import RERANKERS
from support.workflow import ROOT, snakemake

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
MODELS = ["ItemKNN", "UserKNN", "BPRMF", "SVDpp", "NeuMF"]
EVERY_SHARED_KEY = {
    "k": 5,
    "top_n": 30,
    "split": {"method": "random", "test_fraction": 0.3, "seed": 7},
    "category_counting": "split",
    "group_targets": {"NA": 0.6, "EU": 0.3, "AS": 0.1},
    "sweep_weights": [0.5, 3],
    "settings": {
        "ItemKNN": {"neighbors": [5, 10]},
        "UserKNN": {"neighbors": 5, "variant": "textbook"},
        "BPRMF": {
            "epochs": 2,
            "factors": 4,
            "lr": 0.05,
            "bias_regularization": 0.1,
            "user_regularization": 0.1,
            "positive_item_regularization": 0.1,
            "negative_item_regularization": 0.1,
        },
        "SVDpp": {
            "epochs": 2,
            "factors": 4,
            "batch_size": 64,
            "lr": 0.05,
            "reg_w": 0.01,
            "reg_b": 0.01,
            "variant": "textbook",
        },
        "NeuMF": {"epochs": 2, "factors": 4, "batch_size": 64, "lr": 0.01, "m": 2},
        "CL": {"weight": 0.5},
        "PF": {"exposure": False},
        "MOReGIn": {"buckets": "each"},
        "Joint": {"weight": 8, "tolerance": 0.01, "exposure": True},
    },
}


def planned(folder, config, *options):
    """The paths under results/ that a dry run names."""
    printed = snakemake(folder, config, "--dry-run", *options)
    return set(re.findall(r"\bresults/([\w./-]+)", printed))


def lists_among(paths):
    """Only where the docs put lists: a release may keep others deeper down."""
    return {path for path in paths if re.fullmatch(r"([^/]+/){3}seed\d+/\w+\.tsv", path)}


def lists_of(rows, seeds=(42,), rerankers=RERANKERS):
    return {f"{row}/seed{seed}/{name}.tsv" for row in rows for seed in seeds for name in rerankers}


@pytest.mark.parametrize(
    "config", [{}, (HERE / "released_config.yaml").read_bytes()], ids=["empty", "released"]
)
def test_the_default_is_the_movies_experiment(tmp_path, config):
    paths = planned(tmp_path, config)
    assert lists_among(paths) >= lists_of(f"movies/builtin/{model}" for model in MODELS)
    assert {"report.html", "metrics.csv", "provenance.json"} <= paths


@pytest.mark.parametrize(
    "path", [HERE / "released_songs.yaml", ROOT / "configs/songs.yaml"], ids=["released", "shipped"]
)
def test_the_songs_config(tmp_path, path):
    ratings, items = made_up.library()
    songs = ratings.merge(items).rename(columns={"groups": "continent", "categories": "genre"})
    (tmp_path / "data").mkdir()
    made_up.save(tmp_path / "data", {"songs": songs})
    paths = planned(tmp_path, path.read_bytes())
    assert lists_among(paths) >= lists_of(f"songs/builtin/{model}" for model in MODELS)
    assert not any(path.startswith("movies/") for path in paths)


def test_every_key_at_the_top_and_in_each_kind_of_entry(tmp_path, write):
    ratings, items = made_up.library()
    candidates = made_up.scores_for_all(ratings, items)
    made_up.save(tmp_path, {"ratings": ratings, "items": items, "candidates": candidates})
    made_up.write_movielens(tmp_path / "ml", ["Dust (1991)"])
    roles = ["user", "item", "rating", "timestamp", "groups", "categories"]
    synthetic = {"users": 50, "items": 60, "ratings": 900, "genres": 4, "clusters": 2}
    datasets = {
        "books": EVERY_SHARED_KEY
        | {
            "ratings": "ratings.csv",
            "items": "items.csv",
            "separator": "|",
            "columns": {role: role for role in roles} | {"item": ["isbn", "item"], "rating": None},
            "candidates": {"LightGCN": "candidates.csv"},
            "title": "My books",
            "paper": None,
        },
        "made": {
            "synthetic": synthetic | {"na_share": 0.5, "eu_share": 0.3, "seed": 3},
            "split": {"method": "global_temporal"},
            "group_targets": "equal",
            "sweep_weights": [],
            "paper": "songs",
        },
        "films": {
            "movielens": "ml",
            "continents": "omdb",
            "links": write("links.csv", "movieId,imdbId,tmdbId\n1,1,\n"),
            "country_overrides": write("more.csv", "country,continent\nAtlantis,Europe\n"),
            "compare_with": "authors",
            "group_targets": "catalogue",
            "paper": "movies",
        },
        "movies": {"continents": "omdb", "compare_with": None, "group_targets": "training"},
    }
    with loopback_mirrors() as (mirrors, _):
        config = EVERY_SHARED_KEY | {
            "run": list(datasets),
            "datasets": datasets,
            "engine": "builtin",
            "models": MODELS,
            "rerankers": ["OR", "Joint"],
            "omdb": {"url": mirrors["ml-1m.zip"].partition("?")[0], "cache": "answers.sqlite"},
            "mirrors": mirrors,
        }
        paths = planned(tmp_path, config, "--config", "seeds=[1,2]")
    rows = [f"{dataset}/builtin/{model}" for dataset in datasets for model in MODELS]
    rows.append("books/external/LightGCN")
    assert lists_among(paths) == lists_of(rows, [1, 2], ["OR", "Joint"])
    assert {"books/builtin/ItemKNN/grid.json", "films/data/omdb-differences.csv"} <= paths
    assert "movies/data/omdb-continents.csv" in paths
    assert "movies/data/omdb-differences.csv" not in paths


@pytest.mark.parametrize(
    ("chosen", "engines"),
    [({}, ["elliot"]), ({"engine": ["builtin", "elliot"]}, ["builtin", "elliot"])],
)
def test_the_keys_of_elliot_and_the_parity_target(tmp_path, write, chosen, engines):
    """The checkout and its Python are stand-ins, which a dry run only looks at."""
    write("elliot/__init__.py", "__version__ = '0.3.1'\n")
    write("elliot/run.py", "")
    Path(python := write("python", "#!/bin/sh\n")).chmod(0o755)
    config = chosen | {
        "run": ["demo"],
        "models": ["ItemKNN"],
        "rerankers": ["OR"],
        "elliot": {"home": str(tmp_path), "python": python},
    }
    paths = planned(tmp_path, config, "all", "parity")
    assert lists_among(paths) == {f"demo/{engine}/ItemKNN/seed42/OR.tsv" for engine in engines}
    assert {f"tables/parity.{form}" for form in ("md", "csv", "tex")} <= paths


def test_models_may_be_empty_beside_outside_candidates(tmp_path, write):
    outside = {"Mine": write("mine.tsv", "user\titem\tscore\n1\t1\t0.5\n")}
    config = {"datasets": {"movies": {"candidates": outside}}, "models": []}
    assert lists_among(planned(tmp_path, config)) >= lists_of(["movies/external/Mine"])


def test_an_unknown_key_stops_the_run_and_is_placed(tmp_path):
    config = b"run: [demo]\n" + b"\n" * 15 + b"no_such_key: 5\n"
    printed = snakemake(tmp_path, config, "--dry-run", fails=True)
    assert re.search(r"own\.yaml\D+17\b", printed)
