"""These tests cover what the workflow must know of the models: their names and their memory."""

import pytest
import yaml

from moregin.config.plan import Plan
from moregin.core.errors import InputError
from moregin.files.store import save_dataset, trained_counts
from support import cases
from support.workflow import ROOT


def test_outside_candidates_may_have_the_name_of_a_baseline_that_is_not_run(tmp_path):
    (file := tmp_path / "candidates.csv").touch()

    def outside_models(name, models):
        shipped = yaml.safe_load((ROOT / "config.yaml").read_bytes())
        datasets = {"demo": {"candidates": {name: str(file)}}}
        given = {"run": ["demo"], "models": models, "datasets": datasets}
        return list(Plan(shipped, given)["demo"].outside_models)

    assert outside_models("EASE", ["ItemKNN"]) == ["EASE"]
    for name in ("EASE", "ItemKNN"):
        with pytest.raises(InputError, match="another model has this name"):
            outside_models(name, ["EASE"])


def test_only_the_trained_items_of_a_whole_split_count_for_memory(tmp_path):
    path, train = tmp_path / "split.npz", [(0, 0, 1), (0, 3, 1), (1, 3, 1)]
    assert trained_counts(path) == (0, 0)
    save_dataset(path, cases.dataset("AAAA", "xxxx", train, [(1, 1, 1)]), {})
    assert trained_counts(path) == (2, 2)
    path.write_bytes(path.read_bytes()[:100])
    assert trained_counts(path) == (0, 0)
