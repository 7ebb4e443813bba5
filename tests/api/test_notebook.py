"""The example notebook and the manual's page on notebooks, run as they are written."""

import re

import nbformat
import pandas as pd

from moregin import api
from moregin.datasets import synthetic
from support.workflow import ROOT


def test_the_notebook_runs_and_stores_no_output():
    notebook = nbformat.read(ROOT / "examples/compare_rerankers.ipynb", as_version=4)
    nbformat.validate(notebook)
    assert "synthetic" in notebook.cells[0].source.splitlines()[0]
    names = {"__name__": "__main__"}
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        assert not cell.outputs and cell.execution_count is None
        exec(compile(cell.source, cell.id, "exec"), names)
    compared = names["compared"].set_index(["name", "metric"])
    assert compared.loc[("Joint", "user_miscalibration"), "difference"] < 0
    assert compared.loc[("Joint", "user_miscalibration"), "p"] < 0.001
    assert compared.loc[("Mine", "coverage"), "difference"] > 0
    assert names["by_activity"].notna().sum().tolist() == [4] * 4


def test_the_example_in_the_manual():
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/notebooks.md").read_text(), re.S)[1]
    ratings, items = map(pd.DataFrame, synthetic.generate(synthetic.Settings(40, 60, 800)))
    exec(code, names := {"api": api, "ratings": ratings, "items": items})
    assert len(names["lists"]["Joint"]) == 400
