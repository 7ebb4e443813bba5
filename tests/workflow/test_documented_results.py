"""The documented paths and columns under results/, recounted from one run on a user's files."""

import hashlib
import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

from moregin import api
from support.tables import flags, measured
from support.worked import LIST_COLUMNS, MIXED_METRICS
from support.workflow import snakemake

pytestmark = pytest.mark.slow

RANDOM = np.random.default_rng(0)
ITEMS = pd.DataFrame(
    {
        "item": [f"{number:03}" for number in range(40)],
        "groups": np.resize(["NA", "EU", "NA", "AS", "NA"], 40),
        "categories": np.resize(["Drama", "War|Drama", "Comedy"], 40),
    }
)
PAIRS = pd.DataFrame({"user": [f"u{n}" for n in range(24)]}).merge(ITEMS["item"], how="cross")
CANDIDATES = PAIRS.assign(score=RANDOM.permutation(len(PAIRS)) / 8)
RATINGS = (
    PAIRS.groupby("user")
    .sample(10, random_state=RANDOM)
    .assign(rating=RANDOM.integers(1, 6, 240), timestamp=10**9 + RANDOM.permutation(240))
)
TEST = RATINGS.sort_values("timestamp").groupby("user").tail(2)
TRAIN = RATINGS.drop(TEST.index)
K, TOP_N, SEEDS, TARGETS = 4, 20, [7, 8], {"NA": 0.5, "EU": 0.25, "AS": 0.25}
BEST_UNSEEN = (
    CANDIDATES.drop(TRAIN.index).sort_values("score", ascending=False).groupby("user").head(TOP_N)
)

ENGINES = {"BPRMF": "builtin", "Mine": "external"}
RERANKERS = {"OR": {}, "MOReGIn": {}, "Joint": {"weight": 8}}
BOOKS = {"ratings": "ratings.csv", "items": "items.csv", "candidates": {"Mine": "candidates.csv"}}
CONFIG = {
    "run": ["books"],
    "datasets": {"books": BOOKS | {"title": "My books", "k": K, "group_targets": TARGETS}},
    "models": ["BPRMF"],
    "rerankers": list(RERANKERS),
    "seeds": SEEDS,
    "k": 7,  # The dataset's own overrides it.
    "top_n": TOP_N,
    "sweep_weights": [1, 8],
    "settings": {"Joint": RERANKERS["Joint"], "BPRMF": {"epochs": 2, "factors": 2}},
}
METRICS = list(MIXED_METRICS)
TABLES = dict(zip(["table1", "table2", "table3", *METRICS[3:]], METRICS, strict=True))
FIGURES = {
    "figure1_representation": "group training_share target_share title",
    "figure1_propensity": "group category summed_propensity title",
    "figure2_disparity": "engine model reranker group gap title",
    "figure2_miscalibration": "engine model reranker category gap title",
    "miscalibration_spread": "engine model reranker p5 p25 p50 p75 p95 title",
    "phases": "engine model phase1 phase2 phase3 title",
    "trade_off": "engine model reranker swept_weight user_miscalibration ndcg title",
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    flags(folder, ratings=RATINGS, items=ITEMS, candidates=CANDIDATES)
    snakemake(folder, CONFIG, "all", "sweep", "splits")
    return folder / "results"


@pytest.fixture(scope="module")
def metrics(results):
    """The values of metrics.csv, by model, re-ranker, metric and seed."""
    table = read(results / "metrics.csv", "dataset engine model reranker seed metric value")
    return table.set_index(["model", "reranker", "metric", "seed"])["value"].sort_index()


def read(path, first_columns):
    table = pd.read_csv(path, sep="\t" if path.suffix == ".tsv" else ",", dtype={"item": str})
    assert list(table)[: len(first_columns.split())] == first_columns.split()
    return table


def seed_folder(results, model, seed=SEEDS[0]):
    return results / "books" / ENGINES[model] / model / f"seed{seed}"


def final_lists(results, model, reranker):
    return read(seed_folder(results, model) / f"{reranker}.tsv", " ".join(LIST_COLUMNS))


def test_the_exported_test_set_is_each_users_latest_fifth(results):
    for name, expected in {"train": TRAIN, "test": TEST}.items():
        part = read(results / f"books/data/{name}.tsv", "user item rating timestamp")
        assert len(part) == len(part.astype(expected.dtypes).merge(expected)) == len(expected)
    assert len(read(results / "books/data/items.tsv", "item groups categories")) == len(ITEMS)


@pytest.mark.parametrize("reranker", RERANKERS)
def test_lists_hold_k_unseen_items_under_the_original_ids(results, reranker):
    lists = final_lists(results, "BPRMF", reranker)
    ranks = lists.groupby("user")["rank"].agg(list).to_dict()
    assert ranks == dict.fromkeys(RATINGS["user"], [1, 2, 3, 4])
    assert set(lists["item"]) <= set(TRAIN["item"]) and lists.merge(TRAIN).empty


@pytest.mark.parametrize(("reranker", "settings"), RERANKERS.items())
def test_outside_candidates_are_reranked_within_top_n_as_by_the_api(results, reranker, settings):
    options = {"settings": settings, "group_targets": TARGETS}
    expected = api.rerank(TRAIN, ITEMS, BEST_UNSEEN, reranker, K, **options)
    assert final_lists(results, "Mine", reranker).to_dict() == expected.to_dict()
    if reranker == "Joint":
        facts = json.loads((seed_folder(results, "Mine") / "Joint.facts.json").read_text())
        for name in ("objective", "bound", "gap"):
            assert facts[name] == pytest.approx(expected.attrs[name])


def test_metrics_csv_is_a_recount_of_the_lists(results, metrics):
    for model, reranker, seed in product(ENGINES, RERANKERS, SEEDS):
        lists = seed_folder(results, model, seed) / f"{reranker}.tsv"
        recount = measured(TEST, lists, K, TRAIN, ITEMS, group_targets=TARGETS)
        written = {name: metrics[model, reranker, name, seed] for name in METRICS}
        assert written == pytest.approx(recount)


def test_per_user_parquet_averages_to_the_metrics(results, metrics):
    table = pd.read_parquet(seed_folder(results, "BPRMF") / "per_user.parquet")
    assert len(table) == len(table.groupby(["reranker", "user"])) == len(RERANKERS) * 24
    for reranker, name in product(RERANKERS, ["ndcg_list", "ndcg", "user_miscalibration"]):
        mean = table.loc[table["reranker"] == reranker, name].mean()
        assert mean == pytest.approx(metrics["BPRMF", reranker, name, SEEDS[0]])


@pytest.mark.parametrize(("name", "metric"), TABLES.items())
def test_a_table_holds_the_mean_and_deviation_over_seeds(results, metrics, name, metric):
    columns = "dataset engine model reranker value sd seeds paper difference verdict title"
    table = read(results / f"tables/{name}.csv", columns)
    assert len(table) == len(ENGINES) * len(RERANKERS) and set(table["title"]) == {"My books"}
    shown = [results / f"tables/{name}.{form}" for form in ("md", "tex")]
    if metric != "ndcg_list":
        shown.append(results / "report.html")
    for cell in table.itertuples():
        values = metrics[cell.model, cell.reranker, metric]
        assert [cell.value, cell.sd] == pytest.approx([values.mean(), values.std()], abs=1e-4)
        assert all(f"{cell.value:.4f}" in path.read_text(encoding="utf-8") for path in shown)


def test_significance_csv_holds_the_paired_tests(results, metrics):
    columns = (
        "dataset engine model reranker against metric users difference low high p p_holm title"
    )
    table = read(results / "tables/significance.csv", columns)
    pairs = {("MOReGIn", "OR"), ("Joint", "OR"), ("Joint", "MOReGIn")}
    assert set(zip(table["reranker"], table["against"], strict=True)) == pairs
    for test in table.itertuples():
        means = metrics[test.model].xs(test.metric, level="metric").groupby("reranker").mean()
        assert test.difference == pytest.approx(means[test.reranker] - means[test.against])
        assert test.low <= test.difference <= test.high
        assert 0 <= test.p <= test.p_holm <= 1 and test.users == 24


def test_the_sweep_holds_joints_metrics_at_each_weight(results, metrics):
    columns = f"dataset engine model seed weight {' '.join(METRICS)} title"
    points = read(results / "tables/trade_off.csv", columns).set_index(["model", "weight"])
    assert sorted(points.index) == list(product(ENGINES, CONFIG["sweep_weights"]))
    for model, name in product(ENGINES, METRICS):
        single_run = metrics[model, "Joint", name, SEEDS[0]]
        assert points.loc[(model, 8), name] == pytest.approx(single_run)


@pytest.mark.parametrize(("name", "columns"), FIGURES.items())
def test_a_figure_is_svg_and_pdf_with_its_data(results, name, columns):
    folder = results / "figures/books"
    assert b"<svg" in (folder / f"{name}.svg").read_bytes()
    assert (folder / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    assert len(read(folder / f"{name}.csv", columns))


def test_provenance_holds_checksums_config_versions_commit_and_jobs(results):
    provenance = json.loads((results / "provenance.json").read_text())
    for name in ("ratings.csv", "items.csv", "candidates.csv"):
        digest = hashlib.sha256((results.parent / name).read_bytes()).hexdigest()
        assert provenance["sha256"][name] == digest
    books = provenance["config"]["datasets"]["books"]
    assert (books["k"], books["top_n"], books["split"]["method"]) == (K, TOP_N, "user_temporal")
    assert all(provenance["config"][key] == CONFIG[key] for key in ("models", "rerankers", "seeds"))
    assert provenance["versions"]["numpy"] == np.__version__ and provenance["versions"]["moregin"]
    assert "commit" in provenance  # It is null outside a git checkout.
    assert provenance["jobs"]
    assert all(job["wall_s"] >= 0 and job["peak_mb"] > 0 for job in provenance["jobs"])
