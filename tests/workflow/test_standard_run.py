"""One run with both protocols: files with no settings, and the same files under `paper`."""

import json
import shutil

import pandas as pd
import pytest

from moregin import api
from moregin.datasets import synthetic
from support.made_up_run import downloads_in
from support.tables import flags
from support.workflow import read_rows, rules_to_run, snakemake

pytestmark = pytest.mark.slow

TABLES = ("ratings", "items")
PAPER = {"protocol": "paper", "seeds": [1]}
CONFIG = {
    "run": ["own", "old"],
    "datasets": {
        "own": {"ratings": "ratings.csv", "items": "items.csv", "min_ratings": {"user": 14}},
        "old": {"like": "own", "primary_metric": "recall@5", **PAPER},
    },
    # Fewer jobs than the protocol's own; the API's tests cover the other methods.
    "models": ["ItemKNN"],
    "rerankers": ["OR", "CL"],
    "sweep_weights": [],
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """A tenth of the items have no row, and another tenth no category."""
    folder = tmp_path_factory.mktemp("standard")
    ratings, items = map(pd.DataFrame, synthetic.generate(synthetic.Settings(100, 200, 3000)))
    items.loc[items["item"] % 10 == 1, "categories"] = ""
    flags(folder, ratings=ratings, items=items[items["item"] % 10 > 0])
    (folder / "console.txt").write_text(snakemake(folder, CONFIG, "all", "splits"))
    return folder / "results"


def test_a_run_with_grids_prints_each_datasets_table_of_aims(results):
    printed = (results.parent / "console.txt").read_text()
    assert all(f"{name}: Which re-ranker meets the aims" in printed for name in CONFIG["run"])


@pytest.mark.parametrize(
    ("name", "protocol", "seed"), [("own", "standard", 42), ("old", "paper", 1)]
)
def test_the_api_gives_the_workflows_lists_and_numbers(results, name, protocol, seed):
    train, test, items = (
        results / name / f"data/{part}.tsv" for part in ("train", "test", "items")
    )
    written = results / name / f"builtin/ItemKNN/seed{seed}/CL.tsv"
    candidates = api.recommend(train, items, "ItemKNN", protocol=protocol)
    lists = api.rerank(train, items, candidates, "CL", protocol=protocol)
    assert lists["item"].tolist() == [row["item"] for row in read_rows(written, "\t")]
    found = api.evaluate(train, test, items, written, protocol=protocol, metrics="recall")
    table = pd.read_csv(results / "metrics.csv").query(
        "dataset == @name and model == 'ItemKNN' and reranker == 'CL' and seed == @seed"
    )
    both = found.merge(table, on="metric")
    assert len(both) >= 6 and both["value_x"].tolist() == pytest.approx(both["value_y"].tolist())


def test_only_the_papers_protocol_drops_unlabelled_items(results):
    sizes = [len(read_rows(results / name / "data/items.tsv", "\t")) for name in ("own", "old")]
    assert sizes[0] > 195 and sizes[1] == 160


def test_tables_name_the_protocol_and_the_gain_and_lead_with_the_primary_metric(results):
    standard, paper = (
        (results / f"tables/combined/{name}.md").read_text() for name in ("own", "old")
    )
    assert "standard protocol. The gain of nDCG is the rating." in standard
    assert "paper protocol. The gain of nDCG is Elliot's" in paper
    assert "| Re-ranker | nDCG ↑ |" in standard and "| Re-ranker | recall@5 ↑ |" in paper
    assert "recall@5" in read_rows(results / "figures/old/trade_off.csv")[0]
    datasets = json.loads((results / "provenance.json").read_text())["config"]["datasets"]
    assert [entry["protocol"] for entry in datasets.values()] == ["standard", "paper"]


def test_unshown_metrics_are_measured_and_not_tested(results):
    def metrics(file, name):
        return {row["metric"] for row in read_rows(results / file) if row["dataset"] == name}

    assert {"ndcg_list", "precision", "recall"} <= metrics("metrics.csv", "own")
    assert metrics("tables/significance.csv", "own") == {"ndcg", "user_miscalibration"}
    assert "ndcg_list" in metrics("tables/significance.csv", "old")
    assert "own-order" not in (results / "tables/combined/own.md").read_text()


@pytest.mark.parametrize(("name", "protocol"), [("own", "standard"), ("old", "paper")])
def test_a_notebook_gets_the_runs_split_lists_values_and_tests(results, name, protocol):
    ratings, items = (
        pd.read_csv(results.parent / f"{n}.csv", keep_default_na=False) for n in TABLES
    )
    train, test = api.split(ratings, items, protocol=protocol, min_ratings={"user": 14})
    assert train["user"].nunique() < 100
    for part, frame in (("train", train), ("test", test)):
        written = pd.read_csv(results / name / f"data/{part}.tsv", sep="\t")
        assert written.values.tolist() == frame.values.tolist()

    options = {"protocol": protocol, "metrics": ["recall@5"] if name == "old" else []}
    primary = next(iter(options["metrics"]), None)
    candidates = api.recommend(train, items, "ItemKNN", protocol=protocol, primary_metric=primary)
    lists = {
        method: api.rerank(train, items, candidates, method, protocol=protocol)
        for method in ("OR", "CL")
    }
    run, of_cl = api.results(results), f"dataset == '{name}' and reranker == 'CL'"
    written = run.lists.query(of_cl)[list(lists["CL"])].astype({"score": "float32"})
    assert written.values.tolist() == as_text(lists["CL"])
    per_user = api.evaluate(train, test, items, lists["CL"], per_user=True, **options)
    kept = run.per_user.query(of_cl).query("metric not in ['precision', 'recall']")
    assert kept[list(per_user)].values.tolist() == as_text(per_user)
    chosen = run.settings.query("dataset == @name").set_index("setting")["value"]
    assert dict(chosen) == (candidates.attrs["settings"] if name == "own" else {})

    compared = api.compare(train, test, items, lists, **options)
    both = compared.merge(
        run.metrics.query("dataset == @name").rename(columns={"reranker": "name"})
    )
    assert len(both) == len(compared)
    tests = pd.read_csv(results / "tables/significance.csv").query(of_cl).set_index("metric")
    tested = compared.dropna().set_index("metric")
    assert dict(tested["p"]) == pytest.approx(dict(tests["p_holm"]), rel=1e-9, abs=0)
    assert dict(tested["difference"]) == pytest.approx(dict(tests["difference"]))


def as_text(frame):
    return frame.astype(dict.fromkeys({"user", "item"} & {*frame}, str)).values.tolist()


SEED = "own/builtin/ItemKNN/seed42"


@pytest.fixture
def copy(results, tmp_path):
    for name in TABLES:
        shutil.copy(results.parent / f"{name}.csv", tmp_path)
    return shutil.copytree(results, tmp_path / "renamed")


def test_a_run_loads_under_another_name_without_its_data_and_writes_nothing(
    results, copy, monkeypatch
):
    monkeypatch.chdir(copy.parent)
    for path in [copy.parent / "ratings.csv", *copy.rglob("*.npz"), copy / SEED / "OR.tsv"]:
        path.unlink()
    before = sorted(copy.parent.rglob("*"))
    run = api.results("renamed")
    assert run.metrics.equals(api.results(results).metrics) and len(run.per_user)
    assert sorted(copy.parent.rglob("*")) == before
    with pytest.raises(api.InputError, match="OR.tsv: it cannot be read"):
        len(run.lists)


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("metrics.csv", b",0.", b",1.", "metrics.csv: it has changed"),
        (f"{SEED}/CL.tsv", b"\t1\n", b"\t2\n", "CL.tsv: it has changed"),
        (f"{SEED}/per_user.parquet", b"CL", b"LC", "per_user.parquet: it has changed"),
        ("../ratings.csv", b",5,", b",4,", "out of date, since ratings.csv has changed"),
        # These are what an earlier release leaves, and a later run that has stopped half way.
        (".seals/metrics.csv.seal", b'"format": 3', b'"format": 2', "no seal of this release"),
        (".seals/own/data/split.npz.seal", b'"checksum": "', b'"checksum": "0', "split.npz has"),
        (f".seals/{SEED}/per_user.parquet.seal", b'print": "', b'print": "0', "has not finished"),
    ],
)
def test_results_that_are_not_current_are_refused(copy, file, old, new, cause):
    (copy / file).write_bytes((copy / file).read_bytes().replace(old, new, 1))
    with pytest.raises(api.InputError, match=cause):
        api.results(copy)


def test_a_loaded_run_takes_nothing_from_a_later_one_or_from_an_earlier_config(copy):
    shutil.copytree(copy / SEED, copy / "own/builtin/ItemKNN/seed7")
    assert set(api.results(copy).lists["seed"]) == {42, 1}
    run = api.results(copy)
    for folder, ending in ((copy / SEED, "tsv"), (copy / ".seals" / SEED, "tsv.seal")):
        shutil.copy(folder / f"OR.{ending}", folder / f"CL.{ending}")
    with pytest.raises(api.InputError, match="CL.tsv: it has changed"):
        len(run.lists)


def test_the_tables_of_settings_and_of_time_hold_what_the_jobs_recorded(results):
    folder = results / "own/builtin/ItemKNN"
    settings = {
        (row["dataset"], row["model"] or row["reranker"], row["setting"]): row
        for row in read_rows(results / "tables/settings.csv")
    }
    for name, value in json.loads((folder / "grid.json").read_text())["chosen"].items():
        assert settings["own", "ItemKNN", name]["value"] == json.dumps(value).strip('"')
    assert settings["own", "ItemKNN", "neighbors"]["chosen_from"] == "200, 2000, 20"
    assert [settings[name, "CL", "scores"]["value"] for name in ("own", "old")] == ["range", "raw"]
    jobs = json.loads((results / "provenance.json").read_text())["jobs"]
    whole = next(job for job in jobs if job["name"] == "rerank own builtin ItemKNN 42 CL")
    training, _, used, *_ = read_rows(results / "tables/time_and_memory.csv")
    assert (training["reranker"], used["reranker"]) == ("", "CL")
    assert all(0 < float(used[key]) <= whole[key] for key in ("cpu_s", "wall_s", "peak_mb"))
    offered = downloads_in(results / "report.html")
    for name in ("side_by_side.tex", "settings.md", "time_and_memory.csv"):
        assert offered[name] == (results / "tables" / name).read_bytes()


def test_another_table_and_further_tests_rerun_no_lists_and_no_evaluation(results):
    table = {"metrics": ["recall", "recall@5", "ndcg"], "rerankers": ["CL", "OR"]}
    assert rules_to_run(results.parent, CONFIG | {"table": table, "paired_tests": "all"}) == {
        *("tables", "paired_tests", "combined_tables", "figures", "write_report", "all")
    }
