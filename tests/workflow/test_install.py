"""These tests check what is installed, and run the example of docs/own-methods.md from a wheel."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from support.workflow import ROOT, read_rows

pytestmark = pytest.mark.slow

BLOCKS = re.findall(
    r"```(?:python|yaml)\n(.*?)```", (ROOT / "docs/own-methods.md").read_text(), re.S
)
METHODS, CONFIG, *_, CONTRACT = BLOCKS
METRICS = "results/metrics.csv"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PINNED = re.findall(r"^\w.*", (ROOT / "envs/requirements.txt").read_text(), re.M)


@pytest.mark.parametrize("lines", [PROJECT["dependencies"], PINNED], ids=["wheel", "make"])
def test_snakemakes_report_needs_nothing_that_only_pytest_brings(lines):
    (snakemake,) = (one for one in map(Requirement, lines) if one.name == "snakemake")
    brought = {
        needed.name
        for needed in map(Requirement, metadata.requires("snakemake"))
        for extra in ("", *snakemake.extras)
        if not needed.marker or needed.marker.evaluate({"extra": extra})
    }
    assert "pygments" in brought


@pytest.mark.parametrize(
    ("version", "system", "machine", "said"),
    [
        ((3, 10), "Linux", "x86_64", "needs Python 3.11 to 3.14"),
        ((3, 11), "Linux", "x86_64", "installing"),
        ((3, 14), "Darwin", "arm64", "installing"),
        ((3, 15), "Linux", "x86_64", "needs Python 3.11 to 3.14"),
        ((3, 12), "Darwin", "x86_64", "Intel Macs"),
    ],
)
def test_make_installs_only_where_there_are_wheels(write, tmp_path, version, system, machine, said):
    other_python = f"""
import platform, sys
sys.version_info = {version}
platform.system, platform.machine = lambda: {system!r}, lambda: {machine!r}
exec(sys.argv[2]) if sys.argv[1] == "-c" else sys.exit("installing")
"""
    for name in ("Makefile", "pyproject.toml", "envs/requirements.txt"):
        write(name, (ROOT / name).read_bytes())
    command = ["make", "demo", f"PYTHON={sys.executable} {write('python.py', other_python)}"]
    assert said in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    claimed = "{}.{}".format(*version) in SpecifierSet(PROJECT["requires-python"])
    assert claimed == ("needs Python" not in said)


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=ROOT, check=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "site-packages")

    def python(cwd, *arguments, fails=False):
        environment = os.environ | {"PYTHONPATH": str(folder / "site-packages")}
        done = subprocess.run(
            [sys.executable, *arguments], cwd=cwd, env=environment, capture_output=True, text=True
        )
        assert bool(done.returncode) == fails, done.stdout + done.stderr[-4000:]
        return done.stdout + done.stderr

    return python


@pytest.fixture(scope="module")
def run(python):
    return lambda cwd, *options, **how: python(
        cwd, "-m", "moregin", "run", *options, "--cores=2", **how
    )


@pytest.fixture(scope="module")
def example(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    (folder / "methods.py").write_text(METHODS)
    (folder / "config.yaml").write_text(CONFIG)
    assert "site-packages/moregin/bundled" in run(folder)
    return folder


def test_the_example_reaches_the_tables_the_figures_and_the_report(example):
    functions = [node for node in ast.parse(METHODS).body if isinstance(node, ast.FunctionDef)]
    assert len(functions) == 3 and all(node.end_lineno - node.lineno < 19 for node in functions)
    results = example / "results"
    value = {
        (row["model"], row["reranker"], row["metric"]): float(row["value"])
        for row in read_rows(example / METRICS)
    }
    assert len(value) == 2 * 4 * 7
    assert value["Mine", "OR", "Novelty"] < value["ItemKNN", "OR", "Novelty"]
    assert value["Mine", "Diverse", "Novelty"] > value["Mine", "OR", "Novelty"]
    calibration = [value["ItemKNN", name, "user_miscalibration"] for name in ("Joint8", "Joint")]
    assert calibration[0] < calibration[1]
    assert json.loads((results / "demo/builtin/Mine/grid.json").read_text())["chosen"] == {
        "noise": 0.1
    }
    assert "Novelty (higher is better)" in (results / "tables/Novelty.md").read_text()
    tests = read_rows(results / "tables/significance.csv")
    assert ("Diverse", "OR", "Novelty") in {
        (row["reranker"], row["against"], row["metric"]) for row in tests
    }
    assert len(read_rows(results / "figures/demo/metric_Novelty.csv")) == 2 * 4
    page = (results / "report.html").read_text(encoding="utf-8")
    assert all(
        text in page for text in ("<th>Mine</th>", "<th>Diverse</th>", "Difference in Novelty")
    )


def test_the_example_meets_the_contract(python, example):
    assert python(example, "-c", f"{CONTRACT}\ntest_the_contract()\nprint('met')").endswith("met\n")


def test_an_edit_reruns_what_uses_it_and_an_exception_shows_its_own_traceback(
    run, example, tmp_path
):
    folder = shutil.copytree(example, tmp_path / "copy")
    (folder / "top.py").write_text(
        "from helper import first\ndef top(candidates, data, k):\n    return first(candidates, k)\n"
    )
    (folder / "helper.py").write_text("def first(rows, k):\n    return rows[rows['rank'] <= k]\n")
    (folder / "config.yaml").write_text(
        CONFIG.replace("Diverse]", "Diverse, Top]") + "  Top: {use: 'top.py:top'}\n"
    )

    def jobs(printed):
        counts = re.findall(r"(\w+) (\d+)", re.search("Jobs to run: .*", printed)[0])
        return {rule: int(count) for rule, count in counts}

    assert jobs(run(folder, METRICS)) == {"rerank": 2, "evaluate": 2, "tables": 1}
    (folder / "helper.py").write_text("def first(rows, k):\n    return 1 / 0\n")
    printed = run(folder, METRICS, fails=True)
    assert jobs(printed) == {"rerank": 2, "evaluate": 2, "tables": 1}
    assert 'helper.py", line 2, in first' in printed and "ZeroDivisionError" in printed
    assert "fault of moregin" not in printed and "components/" not in printed

    (folder / "top.py").write_text("import nothing_like_it\n")
    printed = run(folder, METRICS, fails=True)
    assert 'top.py", line 1' in printed and printed.count('File "') == 1
