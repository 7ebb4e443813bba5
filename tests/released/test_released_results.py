"""The targets, result paths and columns of the release d0c0dbd, from real runs."""

import hashlib
import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

from moregin import api
from released import made_up
from released.as_a_user import items_by_user, metrics_in, read_text_table, run_offline, starts_with
from released.made_up import LIST_COLUMNS, METRICS, RERANKERS

pytestmark = pytest.mark.slow

RATINGS, ITEMS = made_up.library()
CANDIDATES = made_up.scores_for_all(RATINGS, ITEMS)
TEST = RATINGS.sort_values("timestamp").groupby("user").tail(2)
TRAIN = RATINGS.drop(TEST.index)

K, TOP_N, SEEDS, WEIGHTS = 4, 20, [7, 8], [1, 8]
TARGETS = {"NA": 0.5, "EU": 0.25, "AS": 0.25}
ROWS = [("builtin", "ItemKNN"), ("builtin", "BPRMF"), ("external", "Mine")]
SETTINGS = {"CL": {"weight": 0.9}, "PF": {"exposure": False}, "Joint": {"weight": 8}}
BOOKS = {"ratings": "ratings.csv", "items": "items.csv", "candidates": {"Mine": "candidates.csv"}}
CONFIG = {
    "run": ["books"],
    "datasets": {"books": BOOKS | {"title": "My books", "k": K, "group_targets": TARGETS}},
    "models": ["ItemKNN", "BPRMF"],
    "rerankers": RERANKERS,
    "seeds": SEEDS,
    "k": 7,  # the dataset's own overrides it
    "top_n": TOP_N,
    "sweep_weights": WEIGHTS,
    "settings": SETTINGS
    | {"ItemKNN": {"neighbors": 40}, "BPRMF": {"epochs": 2, "factors": [2, 3]}},
}
PER_USER = ["ndcg_list", "ndcg", "user_miscalibration"]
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


def run(folder, config, *targets):
    made_up.save(folder, {"ratings": RATINGS, "items": ITEMS, "candidates": CANDIDATES})
    assert run_offline(folder, config, *targets) == []
    return folder / "results"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return run(tmp_path_factory.mktemp("results"), CONFIG, "all", "sweep", "splits")


@pytest.fixture(scope="module")
def metrics(results):
    """The values of metrics.csv, by engine, model, re-ranker, seed and metric."""
    keys = ["engine", "model", "reranker", "seed", "metric"]
    return pd.read_csv(results / "metrics.csv").set_index(keys)["value"].to_dict()


def seed_folder(results, row, seed):
    return results.joinpath("books", *row, f"seed{seed}")


def mean_over_seeds(metrics, row, reranker, metric):
    return np.mean([metrics[*row, reranker, seed, metric] for seed in SEEDS])


def best_unseen(count):
    seen = CANDIDATES.merge(TRAIN, how="left")["rating"].notna()
    return CANDIDATES[~seen].sort_values("score", ascending=False).groupby("user").head(count)


@pytest.mark.parametrize("row", ROWS, ids="/".join)
def test_lists_hold_k_unseen_items_under_the_original_ids(results, row):
    for seed, reranker in product(SEEDS, RERANKERS):
        lists = read_text_table(seed_folder(results, row, seed) / f"{reranker}.tsv")
        assert list(lists.columns) == LIST_COLUMNS + ["phase"] * (reranker == "MOReGIn")
        ranks = lists.groupby("user")["rank"].agg(" ".join).to_dict()
        assert ranks == dict.fromkeys(RATINGS["user"], "1 2 3 4")
        assert set(lists["item"]) <= set(TRAIN["item"])
        assert not lists.duplicated(["user", "item"]).any() and lists.merge(TRAIN).empty


def test_itemknn_scores_by_rating_times_cosine(results):
    """With as many neighbours as items, every item keeps them all."""
    ratings = TRAIN.pivot(index="user", columns="item", values="rating").fillna(0)
    unit = ratings / np.sqrt((ratings**2).sum())
    scores = (ratings @ (unit.T @ unit)).where(ratings == 0)
    lists = read_text_table(seed_folder(results, ROWS[0], 7) / "OR.tsv")
    for user, rows in lists.groupby("user"):
        best = pytest.approx(list(scores.loc[user].nlargest(K)), rel=1e-4)
        assert list(rows["score"].astype(float)) == best
        assert list(scores.loc[user, rows["item"]]) == best


@pytest.mark.parametrize("reranker", RERANKERS)
def test_outside_candidates_get_the_treatment_of_rerank_within_top_n(results, reranker):
    options = {"settings": SETTINGS.get(reranker, {}), "group_targets": TARGETS}
    expected = api.rerank(TRAIN, ITEMS, best_unseen(TOP_N), reranker, K, **options)
    lists = read_text_table(seed_folder(results, ROWS[2], 7) / f"{reranker}.tsv")
    assert items_by_user(lists) == items_by_user(expected)
    assert len(lists.astype({"score": float}).merge(CANDIDATES)) == len(lists)


def test_metrics_csv_is_a_recount_of_the_lists_on_the_exported_split(results, metrics):
    table = pd.read_csv(results / "metrics.csv")
    assert ",".join(table.columns) == "dataset,engine,model,reranker,seed,metric,value"
    assert set(table["dataset"]) == {"books"} and len(table) == len(metrics)
    split = [results / f"books/data/{name}.tsv" for name in ("train", "test", "items")]
    for row, reranker, seed in product(ROWS, RERANKERS, SEEDS):
        lists = seed_folder(results, row, seed) / f"{reranker}.tsv"
        recount = metrics_in(api.evaluate(*split, lists, K, group_targets=TARGETS), METRICS)
        written = {name: metrics[*row, reranker, seed, name] for name in METRICS}
        assert written == pytest.approx(recount)


@pytest.mark.parametrize("row", ROWS, ids="/".join)
def test_per_user_parquet_averages_to_the_metrics(results, metrics, row):
    table = pd.read_parquet(seed_folder(results, row, 7) / "per_user.parquet")
    assert starts_with(table, "reranker user ndcg_list ndcg user_miscalibration")
    for reranker in RERANKERS:
        own = table[table["reranker"] == reranker]
        assert sorted(own["user"]) == sorted(set(RATINGS["user"]))
        assert list(own[PER_USER].mean()) == pytest.approx(
            [metrics[*row, reranker, 7, name] for name in PER_USER]
        )


def test_joint_facts_hold_the_objective_of_the_written_lists(results, metrics):
    folder = seed_folder(results, ROWS[2], 7)
    facts = json.loads((folder / "Joint.facts.json").read_text())
    lists = read_text_table(folder / "Joint.tsv").astype({"score": float})
    lists = lists.join(best_unseen(TOP_N).groupby("user")["score"].agg(["min", "max"]), on="user")
    scaled = (lists["score"] - lists["min"]) / (lists["max"] - lists["min"])
    miscalibration = 24 * metrics[*ROWS[2], "Joint", 7, "user_miscalibration"]
    assert facts["objective"] == pytest.approx(scaled.sum() - 8 * miscalibration, abs=1e-3)
    assert facts["bound"] >= facts["objective"] - 1e-6
    assert facts["gap"] >= 0 and not facts["misses"]


def test_grid_json_holds_the_trials_and_the_best_of_them(results):
    grid = json.loads((results / "books/builtin/BPRMF/grid.json").read_text())
    ndcgs = {trial["settings"]["factors"]: trial["ndcg"] for trial in grid["trials"]}
    assert sorted(ndcgs) == [2, 3]
    assert ndcgs[grid["chosen"]["factors"]] == max(ndcgs.values())
    assert grid["chosen"]["epochs"] == 2


@pytest.mark.parametrize(("name", "metric"), TABLES.items())
def test_a_table_holds_the_mean_and_deviation_over_seeds(results, metrics, name, metric):
    table = pd.read_csv(results / f"tables/{name}.csv")
    assert starts_with(
        table, "dataset engine model reranker value sd seeds paper difference verdict title"
    )
    assert set(table["dataset"]) == {"books"} and set(table["title"]) == {"My books"}
    cells = table.set_index(["engine", "model", "reranker"])
    markdown, latex = (
        (results / f"tables/{name}.{form}").read_text(encoding="utf-8") for form in ("md", "tex")
    )
    for row, reranker in product(ROWS, RERANKERS):
        value = cells.loc[(*row, reranker), "value"]
        assert value == pytest.approx(mean_over_seeds(metrics, row, reranker, metric), abs=1e-4)
        assert f"{value:.4f}" in markdown and f"{value:.4f}" in latex
    seeded = cells.loc[(*ROWS[1], "OR")]
    deviation = np.std([metrics[*ROWS[1], "OR", seed, metric] for seed in SEEDS], ddof=1)
    assert [seeded["sd"], seeded["seeds"]] == pytest.approx([deviation, 2], abs=1e-4)
    assert r"\begin{tabular}" in latex and r"\documentclass" not in latex


def test_significance_csv_holds_the_paired_tests(results, metrics):
    table = pd.read_csv(results / "tables/significance.csv")
    assert starts_with(
        table,
        "dataset engine model reranker against metric users difference low high p p_holm title",
    )
    tests = table.set_index(["engine", "model", "reranker", "against", "metric"])
    compared = [(name, "OR") for name in RERANKERS[1:]] + [("Joint", "MOReGIn")]
    for row, pair, metric in product(ROWS, compared, PER_USER):
        test = tests.loc[(*row, *pair, metric)]
        one, other = (mean_over_seeds(metrics, row, name, metric) for name in pair)
        assert test["difference"] == pytest.approx(one - other, abs=1e-9)
        assert test["low"] <= test["difference"] <= test["high"]
        assert 0 <= test["p"] <= test["p_holm"] <= 1 and test["users"] == 24


def test_the_sweep_holds_joints_metrics_at_each_weight(results, metrics):
    table = pd.read_csv(results / "tables/trade_off.csv")
    assert starts_with(table, f"dataset engine model seed weight {' '.join(METRICS)} title")
    points = table[table["seed"] == 7].set_index(["engine", "model", "weight"])
    assert set(points.index) == {(*row, weight) for row in ROWS for weight in WEIGHTS}
    for row in ROWS:
        assert list(points.loc[(*row, 8), METRICS]) == pytest.approx(
            [metrics[*row, "Joint", 7, name] for name in METRICS]
        )


@pytest.mark.parametrize(("name", "columns"), FIGURES.items())
def test_a_figure_is_svg_and_pdf_with_its_data(results, name, columns):
    folder = results / "figures/books"
    assert b"<svg" in (folder / f"{name}.svg").read_bytes()
    assert (folder / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    table = read_text_table(folder / f"{name}.csv", ",")
    assert starts_with(table, columns) and len(table)


def test_the_report_shows_the_cells(results):
    page = (results / "report.html").read_text(encoding="utf-8")
    assert "My books" in page
    assert all(
        f"{value:.4f}" in page for value in pd.read_csv(results / "tables/table1.csv")["value"]
    )


def test_provenance_holds_checksums_config_versions_commit_and_jobs(results):
    provenance = json.loads((results / "provenance.json").read_text())
    for name in ("ratings.csv", "items.csv", "candidates.csv"):
        digest = hashlib.sha256((results.parent / name).read_bytes()).hexdigest()
        assert provenance["sha256"][name] == digest
    config = provenance["config"]
    assert all(config[key] == CONFIG[key] for key in ("models", "rerankers", "seeds"))
    books = config["datasets"]["books"]
    assert (books["k"], books["top_n"], books["split"]["method"]) == (K, TOP_N, "user_temporal")
    assert provenance["versions"]["numpy"] == np.__version__ and provenance["versions"]["moregin"]
    assert "commit" in provenance  # null outside a git checkout
    assert provenance["jobs"]
    assert all(job["wall_s"] >= 0 and job["peak_mb"] > 0 for job in provenance["jobs"])


def test_the_sensitivity_target_counts_categories_both_ways(tmp_path):
    config = {
        "run": ["books"],
        "datasets": {"books": BOOKS},
        "models": ["ItemKNN"],
        "rerankers": ["OR"],
        "k": K,
        "top_n": TOP_N,
    }
    tables = run(tmp_path, config, "sensitivity") / "tables"
    table = pd.read_csv(tables / "sensitivity.csv")
    assert starts_with(table, "dataset reading engine model reranker metric value title")
    found = table.query("model == 'Mine' and metric == 'delta_genre'")["value"]
    for counting in ("first", "split"):
        recount = api.evaluate(TRAIN, TEST, ITEMS, best_unseen(K), K, category_counting=counting)
        assert np.isclose(found, metrics_in(recount, METRICS)["delta_genre"]).any()
    assert all((tables / f"sensitivity.{form}").stat().st_size for form in ("md", "tex"))
