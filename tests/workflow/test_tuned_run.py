import json

import pytest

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


def test_a_grid_is_chosen_on_validation_and_finished_lists_become_a_column(tmp_path):
    snakemake(tmp_path, CONFIG, f"{FOLDER}/Joint.grid.json")
    assert not list(tmp_path.glob(f"{FOLDER}/*seed*")), "nothing was trained for the test split"
    choice = read(tmp_path / FOLDER / "Joint.grid.json")
    (limit,) = read(tmp_path / FOLDER / "MOReGIn.grid.json")["trials"]
    loose, tight = (trial["user_miscalibration"] for trial in choice["trials"])
    assert tight <= limit["user_miscalibration"] < loose
    assert choice["chosen"] == {"weight": 16} and choice["met"]

    snakemake(tmp_path, CONFIG, f"{FOLDER}/seed42/Joint.tsv")
    (tmp_path / "theirs.tsv").write_bytes((tmp_path / FOLDER / "seed42/Joint.tsv").read_bytes())
    entry = TINY["datasets"]["demo"] | {"lists": {"Theirs": {"ItemKNN": "theirs.tsv"}}}
    snakemake(tmp_path, CONFIG | {"datasets": {"demo": entry}}, "all", "sweep")
    values = {
        (row["reranker"], row["metric"]): float(row["value"])
        for row in read_rows(tmp_path / "results/metrics.csv")
    }
    assert all(values["Theirs", metric] == values["Joint", metric] for _, metric in values)
    tests = read_rows(tmp_path / "results/tables/significance.csv")
    assert ("Theirs", "OR") in {(row["reranker"], row["against"]) for row in tests}
    assert "theirs.tsv" in read(tmp_path / "results/provenance.json")["sha256"]
    curve = read_rows(tmp_path / "results/tables/trade_off.csv")
    assert [row["settings"] for row in curve] == ["weight: 0.0", "weight: 16.0"]
    assert float(curve[1]["user_miscalibration"]) == pytest.approx(
        values["Joint", "user_miscalibration"], abs=0.01
    )
