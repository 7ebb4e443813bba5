"""The examples of docs/own-rules.md."""

import json
import re

import pytest

from support.commands import moregin
from support.workflow import ROOT, TINY, read_rows, snakemake

pytestmark = pytest.mark.slow

INCLUDING, MODULE = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/own-rules.md").read_text(), re.S
)
AS_MODULE = INCLUDING.replace("include: moregin.SNAKEFILE\n", MODULE)


@pytest.mark.parametrize("snakefile", [INCLUDING, AS_MODULE], ids=["include", "module"])
def test_a_users_rule_runs_once_and_its_output_stays(tmp_path, write, snakefile):
    def best():
        (row,) = read_rows(tmp_path / "results/best.csv")
        rows = read_rows(tmp_path / "results/metrics.csv")
        assert float(row["value"]) == pytest.approx(
            max(float(row["value"]) for row in rows if row["metric"] == "ndcg")
        )
        return row["value"]

    write("Snakefile", snakefile), write("config.yaml", json.dumps(TINY))
    moregin(tmp_path, "run", "best", "--cores=2")
    first = best()
    assert "Nothing to be done" in snakemake(tmp_path, TINY, "best", root=tmp_path)
    snakemake(tmp_path, TINY | {"k": 3}, "best", root=tmp_path)
    assert best() != first and not (tmp_path / "set-aside").exists()


def test_a_prefix_is_refused(tmp_path, write):
    write(
        "Snakefile", AS_MODULE.replace("    config:\n", '    prefix:\n        "sub"\n    config:\n')
    )
    printed = snakemake(tmp_path, TINY, "sub/results/metrics.csv", root=tmp_path, fails=True)
    assert "no `prefix`" in printed
