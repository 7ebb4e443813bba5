"""The demo, beside a user's dataset with awkward names, through real Snakemake."""

import json
import shutil
import subprocess

import pandas as pd
import pytest

from moregin import api
from moregin.datasets import synthetic
from moregin.files.checksums import checksum
from support.browser import OPEN_ALL, needs_chromium, opened
from support.workflow import ROOT, lists_in, read_rows, rules_to_run, snakemake

pytestmark = pytest.mark.slow

DEMO = {"run": ["demo"]}
NASTY = "=<script>alert(1)</script> $x_{ 100% \\input{y} & #"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "a folder"
    assert "results/tables/table" in snakemake(folder, DEMO, "all", "splits", "sweep", "epochs")
    return folder


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    """Two datasets from files, two seeds, a grid search and an outside model."""
    folder = tmp_path_factory.mktemp("own")
    ratings, items = map(pd.DataFrame, synthetic.generate(synthetic.Settings(60, 80, 1200)))
    items["groups"] = items["groups"].str.replace("EU", NASTY)
    ratings["user"] = 'u "' + ratings["user"].astype(str)
    ratings.to_csv(folder / "ratings.csv", index=False, sep=";")
    items.to_parquet(folder / "items.parquet")
    ratings.merge(items).drop(columns=["rating", "timestamp"]).to_csv(
        folder / "both.tsv", sep="\t", index=False
    )
    popular = ratings["item"].value_counts().rename("score").reset_index()
    ratings[["user"]].drop_duplicates().merge(popular, how="cross").to_csv(folder / "popular.csv")
    config = {
        "run": ["mine", "implicit"],
        "datasets": {
            "mine": {
                "ratings": "ratings.csv",
                "items": "items.parquet",
                "title": NASTY,
                "candidates": {"Most_popular": "popular.csv"},
                "settings": {"BPRMF": {"lr": [0, 0.1, 0.0001]}},
            },
            "implicit": {"ratings": "both.tsv", "split": {"method": "random"}},
        },
        "models": ["BPRMF"],
        "rerankers": ["OR", "Joint"],
        "seeds": [1, 2],
        "sweep_weights": [],
    }
    snakemake(folder, config)
    return folder


def test_every_cell_is_filled_and_labelled_synthetic(demo):
    rows = read_rows(demo / "results/metrics.csv")
    assert list(rows[0]) == ["dataset", "engine", "model", "reranker", "seed", "metric", "value"]
    value = {(row["model"], row["reranker"], row["metric"]): float(row["value"]) for row in rows}
    assert len(value) == len(rows) == 5 * 5 * 6
    for model in {key[0] for key in value}:
        assert value[model, "MOReGIn", "delta_total"] < 0.002
        assert value[model, "MOReGIn", "delta_genre"] < value[model, "OR", "delta_genre"]
    for path in [
        *demo.glob("results/tables/table[123].*"),
        *demo.glob("results/figures/demo/*.csv"),
        *demo.glob("results/figures/demo/*.svg"),
    ]:
        assert "synthetic" in path.read_text()
    assert len(read_rows(demo / "results/tables/trade_off.csv")) == 5 * 6


def test_the_api_agrees_with_the_workflow(demo):
    data, lists = demo / "results/demo/data", demo / "results/demo/builtin/NeuMF/seed42/CL.tsv"
    assert lists.read_text().startswith("user\titem\tscore")
    split = (data / f"{name}.tsv" for name in ("train", "test", "items"))
    recounted = api.evaluate(*split, lists, protocol="paper")
    rows = read_rows(demo / "results/metrics.csv")
    kept = [
        float(row["value"]) for row in rows if (row["model"], row["reranker"]) == ("NeuMF", "CL")
    ]
    assert recounted["value"].tolist() == pytest.approx(kept)


def test_a_second_run_does_nothing_and_a_rerankers_setting_retrains_nothing(demo):
    assert not rules_to_run(demo, DEMO)
    rules = rules_to_run(demo, DEMO | {"settings": {"CL": {"weight": 0.5}}})
    assert {"rerank", "tables"} <= rules and not {"train", "split", "sweep_weights"} & rules


def test_one_core_gives_the_same_bytes(demo, tmp_path):
    wanted = [name for name in lists_in(demo) if name.endswith("Joint.tsv")]
    snakemake(tmp_path, DEMO, "--cores=1", *wanted)
    assert len(wanted) == 5 and lists_in(tmp_path).items() <= lists_in(demo).items()


def test_the_last_epoch_has_the_cells_of_the_tables(demo):
    rows = read_rows(demo / "results/tables/epochs.csv")
    cells = {
        (row["model"], row["metric"]): row["value"]
        for row in read_rows(demo / "results/metrics.csv")
        if row["reranker"] == "OR"
    }
    for model in ("BPRMF", "SVDpp", "NeuMF"):
        epochs = [row for row in rows if row["model"] == model]
        assert [row["used"] for row in epochs] == ["False"] * 9 + ["True"]
        assert all(epochs[-1][name] == cells[model, name] for name in ("ndcg", "delta_total"))
        best = max(epochs, key=lambda row: float(row["ndcg"]))
        assert [row for row in epochs if row["best"] == "True"] == [best]


def test_snakemakes_own_report(demo):
    snakemake(demo, DEMO, "--report", "snakemake.html")
    assert "figure2_disparity.svg" in (demo / "snakemake.html").read_text()


def test_own_datasets(users_files):
    cells = {
        (row["dataset"], row["engine"], row["model"]): row
        for row in read_rows(users_files / "results/tables/ndcg.csv")
    }
    assert (
        float(cells["mine", "builtin", "BPRMF"]["sd"])
        > 0
        == float(cells["mine", "external", "Most_popular"]["sd"])
    )
    assert ("implicit", "builtin", "BPRMF") in cells and cells["mine", "builtin", "BPRMF"][
        "title"
    ] == f"'{NASTY}"
    assert (
        read_rows(users_files / "results/mine/builtin/BPRMF/seed2/OR.tsv", "\t")[0]["user"]
        == 'u "1'
    )


def test_the_grid_chooses_on_validation_and_provenance_records_it(users_files):
    grid = json.loads((users_files / "results/mine/builtin/BPRMF/grid.json").read_text())
    assert grid["chosen"]["lr"] == 0.1
    assert [trial["settings"]["lr"] for trial in grid["trials"]] == [0, 0.1, 0.0001]
    first, chosen, last = (trial["ndcg"] for trial in grid["trials"])
    assert first < chosen > last
    seals = list(users_files.glob("results/.seals/mine/builtin/BPRMF/trial-*/candidates*"))
    assert len(seals) == 3
    for seal in seals:
        assert list(json.loads(seal.read_text())["inputs"]) == ["results/mine/data/validation.npz"]
    provenance = json.loads((users_files / "results/provenance.json").read_text())
    assert [provenance["stages"][rule]["jobs"] for rule in ("try_settings", "train")] == [3, 2 + 2]
    assert provenance["seeds"] == [1, 2]
    assert {job["processor"] for job in provenance["jobs"]} == {provenance["processor"]} != {""}
    assert provenance["sha256"]["popular.csv"] == checksum(users_files / "popular.csv")


@needs_chromium
@pytest.mark.parametrize(("run", "shown"), [("demo", "demo (synthetic)"), ("users_files", NASTY)])
def test_the_report_in_a_browser(run, shown, request):
    with opened(request.getfixturevalue(run) / "results/report.html") as page:
        page.set_viewport_size({"width": 375, "height": 800})
        page.evaluate(OPEN_ALL)
        assert page.inner_text("h2") == shown
        words = page.inner_text("body")
        assert ("This data is made up" in words) == (run == "demo") and "claim" not in words
        assert (", over seeds " in words) == ("deviation" in words) == (run != "demo")
        assert page.evaluate(
            "document.images.length >= 6 && [...document.images].every(i => i.naturalWidth)"
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
@pytest.mark.parametrize("run", ["demo", "users_files"])
def test_the_latex_tables_compile(run, request, tmp_path):
    tables = [
        shutil.copy(path, tmp_path)
        for path in request.getfixturevalue(run).glob("results/tables/*.tex")
    ]
    body = "".join(f"\\input{{{path}}}\\clearpage" for path in tables)
    (tmp_path / "all.tex").write_text(
        f"\\documentclass{{article}}\\begin{{document}}{body}\\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "all.tex"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        input="",
    )
    assert len(tables) >= 6 and done.returncode == 0, done.stdout


def test_the_dag_in_the_docs_names_real_rules(demo):
    rules = set(snakemake(demo, DEMO, "--list-rules").split())
    drawn = (ROOT / "docs/dag.svg").read_text()
    assert all(
        rule in rules and f">{rule}<" in drawn for rule in rules_to_run(demo, DEMO, "--forceall")
    )
