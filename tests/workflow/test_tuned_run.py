import json

import pytest

from moregin import api
from support.workflow import TINY, read_rows, snakemake

pytestmark = pytest.mark.slow

FOLDER = "results/demo/builtin/ItemKNN"
CONFIG = TINY | {
    "rerankers": ["OR", "MOReGIn", "Joint"],
    "settings": {
        "ItemKNN": {"neighbors": [5, 40]},
        "Joint": {"weight": [0, 16], "tuning": {"at_most": {"user_miscalibration": "MOReGIn"}}},
    },
}


def read(path):
    return json.loads(path.read_text())


def trained_outside(folder):
    """Train the same model on the exported splits."""
    data, settings = folder / "results/demo/data", read(folder / FOLDER / "grid.json")["chosen"]
    for split, train in (("validation", "validation_train.tsv"), ("test", "train.tsv")):
        given = data / train, data / "items.tsv", "ItemKNN"
        candidates = api.recommend(*given, protocol="paper", settings=settings)
        api.write(candidates, folder / f"{split}.tsv")
    train, earlier, held_out = (
        {tuple(row.values()) for row in read_rows(data / f"{name}.tsv", "\t")}
        for name in ("train", "validation_train", "validation_test")
    )
    assert held_out and held_out == train - earlier and earlier < train
    return {"validation": "validation.tsv", "test": "test.tsv"}


def test_a_grid_is_chosen_on_validation_for_outside_candidates_too_and_lists_become_a_column(
    tmp_path,
):
    snakemake(tmp_path, CONFIG, f"{FOLDER}/Joint.grid.json", "splits")
    assert not list(tmp_path.glob(f"{FOLDER}/*seed*")), "nothing was trained for the test split"
    choice = read(tmp_path / FOLDER / "Joint.grid.json")
    (limit,) = read(tmp_path / FOLDER / "MOReGIn.grid.json")["trials"]
    loose, tight = (trial["user_miscalibration"] for trial in choice["trials"])
    assert tight <= limit["user_miscalibration"] < loose
    assert choice["chosen"] == {"weight": 16} and choice["met"]

    snakemake(tmp_path, CONFIG, f"{FOLDER}/seed42/Joint.tsv")
    (tmp_path / "theirs.tsv").write_bytes((tmp_path / FOLDER / "seed42/Joint.tsv").read_bytes())
    entry = TINY["datasets"]["demo"] | {"lists": {"Theirs": {"ItemKNN": "theirs.tsv"}}}
    entry["candidates"] = {"Outside": trained_outside(tmp_path)}
    snakemake(tmp_path, CONFIG | {"datasets": {"demo": entry}}, "all", "sweep")
    outside = tmp_path / "results/demo/external/Outside"
    assert read(outside / "Joint.grid.json") == choice
    for name in CONFIG["rerankers"]:
        ours, theirs = (
            [(row["user"], row["item"]) for row in read_rows(folder / f"seed42/{name}.tsv", "\t")]
            for folder in (tmp_path / FOLDER, outside)
        )
        assert ours == theirs
    values = {
        (row["reranker"], row["metric"]): float(row["value"])
        for row in read_rows(tmp_path / "results/metrics.csv")
        if row["model"] == "ItemKNN"
    }
    assert all(values["Theirs", metric] == values["Joint", metric] for _, metric in values)
    tests = read_rows(tmp_path / "results/tables/significance.csv")
    assert ("Theirs", "OR") in {(row["reranker"], row["against"]) for row in tests}
    run = api.results(tmp_path / "results")
    chosen = run.settings.query("model == 'ItemKNN'").set_index(["method", "setting"])["value"]
    assert chosen["Joint", "weight"] == 16 and chosen["ItemKNN", "neighbors"] in (5, 40)
    assert set(run.lists.dropna()["reranker"]) == {"MOReGIn"}, "only it has a `phase`"
    assert set(run.lists["reranker"]) == {"OR", "MOReGIn", "Joint", "Theirs"}
    sources = read(tmp_path / "results/provenance.json")["sha256"]
    assert {"theirs.tsv", "validation.tsv", "test.tsv"} <= sources.keys()
    curve = read_rows(tmp_path / "results/tables/trade_off.csv")
    curve = [row for row in curve if row["model"] == "ItemKNN"]
    assert [row["settings"] for row in curve] == ["weight: 0.0", "weight: 16.0"]
    assert float(curve[1]["user_miscalibration"]) == pytest.approx(
        values["Joint", "user_miscalibration"], abs=0.01
    )

    entry["candidates"]["Outside"]["validation"] = "test.tsv"
    target = "results/demo/external/Outside/Joint.grid.json"
    printed = snakemake(tmp_path, CONFIG | {"datasets": {"demo": entry}}, target, fails=True)
    assert "test.tsv: its candidates hold none of the" in printed
