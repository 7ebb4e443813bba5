import logging
import os

import pytest
import yaml

from moregin.config.plan import load_plan
from support.workflow import ROOT, SHARED


def pytest_runtest_setup(item):
    if item.get_closest_marker("realdata") and not (SHARED / "data/ml-1m/ratings.dat").exists():
        pytest.skip("MovieLens-1M is absent; MOREGIN_SHARED names the folder that holds it")
    if (
        item.get_closest_marker("elliot")
        and not {"ELLIOT_HOME", "ELLIOT_PYTHON"} <= os.environ.keys()
    ):
        pytest.skip("no checkout of Elliot is named in ELLIOT_HOME and ELLIOT_PYTHON")


@pytest.fixture(autouse=True)
def only_warnings():
    """The command line lowers the level, which must not reach the next test."""
    logging.getLogger("moregin").setLevel(logging.NOTSET)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return write


@pytest.fixture
def plan(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda text: load_plan(
        ROOT / "config.yaml", yaml.safe_load(text) or {}, [write("own.yaml", text)]
    )
