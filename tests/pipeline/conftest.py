import pytest
import yaml

from moregin.pipeline.plan import plan_of
from support.workflow import ROOT


@pytest.fixture
def plan(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda text: plan_of(
        ROOT / "config.yaml", yaml.safe_load(text) or {}, [write("own.yaml", text)]
    )
