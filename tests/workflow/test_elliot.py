import json
import os

import pytest

from support.workflow import ROOT, TINY, read_rows, rules_to_run, snakemake

pytestmark = [pytest.mark.slow, pytest.mark.elliot]


@pytest.fixture
def config():
    # In sparser data, items tie as the 50th neighbour, and the engines break such ties differently.
    return TINY | {
        "datasets": {"demo": {"synthetic": {"users": 60, "items": 80, "ratings": 1200}}},
        "elliot": {"home": os.environ["ELLIOT_HOME"], "python": os.environ["ELLIOT_PYTHON"]},
    }


def test_all_five_models_and_the_parity_table(tmp_path, config):
    models = ["ItemKNN", "UserKNN", "BPRMF", "SVDpp", "NeuMF"]
    snakemake(tmp_path, config | {"models": models}, "results/metrics.csv", "parity")
    rows = read_rows(tmp_path / "results/metrics.csv")
    assert {(row["engine"], row["model"]) for row in rows} == {
        ("elliot", model) for model in models
    }
    parity = read_rows(tmp_path / "results/tables/parity.csv")
    assert [
        row["Met"] for row in parity if row["Model"] != "NeuMF" and "top-10" in row["Check"]
    ] == ["yes"] * 6


def test_a_grid_search(tmp_path, config):
    grid = "results/demo/elliot/ItemKNN/grid.json"
    config |= {"settings": {"ItemKNN": {"neighbors": [1, 30, 2]}}}
    snakemake(tmp_path, config, grid)
    assert json.loads((tmp_path / grid).read_text())["chosen"] == {"neighbors": 30}
    (tmp_path / "moved").symlink_to(ROOT)
    assert not rules_to_run(tmp_path, config, grid, root=tmp_path / "moved")
