import json
import os
import venv

import numpy as np
import pytest

from moregin.core.errors import InputError
from moregin.elliot.checkout import REQUIRED_MODULES, check_checkout
from support.workflow import ROOT, TINY, read_rows, rules_to_run, snakemake

pytestmark = pytest.mark.slow


@pytest.fixture
def config():
    # In sparser data, items tie as the 50th neighbour, and the engines break such ties differently.
    return TINY | {
        "datasets": {"demo": {"synthetic": {"users": 60, "items": 80, "ratings": 1200}}},
        "elliot": {"home": os.environ["ELLIOT_HOME"], "python": os.environ["ELLIOT_PYTHON"]},
    }


@pytest.fixture
def home(write, tmp_path):
    """This folder has just enough to pass for a checkout."""
    write("elliot/run.py", "")
    write("elliot/__init__.py", "__version__ = '0.3.1'")
    return str(tmp_path)


def test_the_check_sees_only_the_packages_that_the_run_sees(home, write, tmp_path, monkeypatch):
    venv.create(tmp_path / "env", symlinks=True)
    elliot = {"home": home, "python": str(tmp_path / "env/bin/python")}
    for name in REQUIRED_MODULES:
        write(f"elsewhere/{name}.py", "")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "elsewhere"))
    monkeypatch.chdir(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="lacks tensorflow hyperopt.*PYTHONPATH"):
        check_checkout(elliot, with_conda=False)

    (installed,) = tmp_path.glob("env/lib/*/site-packages")
    for name in REQUIRED_MODULES[1:]:
        (installed / f"{name}.py").touch()
    with pytest.raises(InputError, match="lacks tensorflow;"):
        check_checkout(elliot, with_conda=False)


def test_a_python_that_cannot_start_is_named(home, write):
    os.chmod(python := write("python", "#!/gone/bin/python3.8\n"), 0o755)
    with pytest.raises(InputError, match="elliot.python: .* cannot be started"):
        check_checkout({"home": home, "python": python}, with_conda=False)


def test_the_conda_environment_is_refused_where_tensorflow_has_no_wheels(home, monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    with pytest.raises(InputError, match="aarch64 machine.*x86-64 only"):
        check_checkout({"home": home}, with_conda=True)


@pytest.mark.elliot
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


@pytest.mark.elliot
def test_a_grid_search(tmp_path, config):
    grid = "results/demo/elliot/ItemKNN/grid.json"
    config |= {"settings": {"ItemKNN": {"neighbors": [1, 30, 2]}}}
    snakemake(tmp_path, config, grid)
    assert json.loads((tmp_path / grid).read_text())["chosen"]["neighbors"] == 30
    (tmp_path / "moved").symlink_to(ROOT)
    assert not rules_to_run(tmp_path, config, grid, root=tmp_path / "moved")


@pytest.mark.elliot
def test_models_that_only_elliot_has(tmp_path, config):
    settings = {"RP3beta": {"neighborhood": 20}, "PureSVD": {"factors": [2, 4]}}
    config |= {"models": list(settings), "settings": settings}
    snakemake(tmp_path, config, "results/metrics.csv")
    assert {row["model"] for row in read_rows(tmp_path / "results/metrics.csv")} == set(settings)
    passed = tmp_path / "results/demo/elliot/RP3beta/seed42/exchange/experiment.json"
    assert json.loads(passed.read_text())["experiment"]["models"]["RP3beta"]["neighborhood"] == 20


@pytest.mark.elliot
def test_both_engines_learn_from_the_same_feedback(tmp_path, config, write):
    random = np.random.default_rng(0)
    pairs = np.argwhere(random.random((60, 40)) < 0.4)
    rows = [f"{user},{item},{random.integers(-20, 500)}\n" for user, item in pairs]
    own = {"ratings": write("plays.csv", "".join(["user,item,rating\n", *rows]))}
    settings = {"ItemKNN": {"neighbors": 40, "feedback": "log"}, "BPRMF": {"epochs": 2}}
    config |= {"run": ["own"], "datasets": {"own": own | {"split": {"method": "random"}}}}
    config |= {"models": list(settings), "settings": settings, "rerankers": ["OR"]}
    snakemake(tmp_path, config, "parity")
    parity = read_rows(tmp_path / "results/tables/parity.csv")
    assert [row["Met"] for row in parity if row["Check"] == "top-10 lists"] == ["yes"] * 2
