"""A result belongs to the inputs, settings and code that made it."""

import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from moregin.datasets import synthetic
from support.workflow import ROOT, command, read_rows, rules_to_run, snakemake

pytestmark = pytest.mark.slow

METRICS, SWEEP = "results/metrics.csv", "results/tables/trade_off.csv"
LISTS = "results/mine/builtin/ItemKNN/seed42/OR.tsv"
CONFIG = {
    "run": ["mine"],
    "datasets": {"mine": {"ratings": "data.csv"}},
    "models": ["ItemKNN"],
    "rerankers": ["OR"],
    "sweep_weights": [1],
}
# It waits for a line on the named pipe, if there is one.
MODEL = """
import os, sys
from .helper import scored

def mine(data, top_n, seed, score=1, pipe=""):
    if pipe:
        print("training", file=sys.stderr, flush=True)
        open(pipe).read()
    return scored(data, score)
"""
HELPER = """
def scored(data, score):
    pairs = data.users.merge(data.items, how="cross").merge(data.train, how="left")
    return pairs[pairs["rating"].isna()].assign(score=score)
"""
ELLIOT = """
from pathlib import Path

def run_experiment(config):
    rows = [line.split("\\t") for line in Path("train.tsv").read_text().splitlines()]
    users, items = ({row[column] for row in rows} for column in (0, 1))
    Path("recs").mkdir()
    Path("recs/a.tsv").write_text("".join(f"{u}\\t{i}\\t{i}\\n" for u in users for i in items))
"""


def save_data(folder):
    ratings, items = map(pd.DataFrame, synthetic.generate(synthetic.Settings(20, 40, 300)))
    # The unused column takes the file above the size up to which Snakemake compares contents.
    ratings.merge(items).assign(unused="x" * 4000).to_csv(folder / "data.csv", index=False)


def results_in(folder):
    files = (path.relative_to(folder) for path in folder.glob("results/**/*") if path.is_file())
    return {str(path) for path in files if not path.parts[1].startswith(".")}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    save_data(folder := tmp_path_factory.mktemp("original"))
    snakemake(folder, CONFIG, METRICS, SWEEP)
    return folder


@pytest.fixture
def finished(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def test_a_job_that_outlives_its_run_reaches_no_later_one(tmp_path, write):
    def config(**settings):
        return CONFIG | {"models": ["Mine"], "settings": {"Mine": {"use": "m.py:mine", **settings}}}

    save_data(tmp_path), write("m.py", MODEL), write("helper.py", HELPER)
    os.mkfifo(tmp_path / "pipe")
    lists = LISTS.replace("ItemKNN", "Mine")
    first = command(tmp_path, config(pipe="pipe"), lists)
    with subprocess.Popen(first, stderr=subprocess.PIPE, text=True) as run:
        assert "training\n" in run.stderr
        with open(tmp_path / "pipe", "w"):
            run.kill(), run.wait()
            snakemake(tmp_path, config(score=2), lists)
        last_words = run.stderr.read()  # This ends when the old job does.
    snakemake(tmp_path, config(score=2) | {"k": 3}, lists)
    assert {float(row["score"]) for row in read_rows(tmp_path / lists, "\t")} == {2}
    assert "a later run has started" in last_words
    write("helper.py", f"{HELPER}# changed")
    assert rules_to_run(tmp_path, config(score=2), lists) == {"train", "rerank"}


def test_a_cluster_job_of_an_earlier_run_touches_nothing(finished):
    before = (finished / LISTS).read_bytes()
    as_a_job = LISTS, "--mode=remote", "--force", "--nolock"
    printed = snakemake(finished, CONFIG | {"k": 3}, *as_a_job, fails=True, MOREGIN_RUN="earlier")
    assert "a later run has started" in printed and (finished / LISTS).read_bytes() == before


def test_content_decides_and_not_size_or_time(finished):
    data = finished / "data.csv"
    # As a copy may leave them: each file is newer than those that were made from it.
    for path in sorted(results_in(finished), key=lambda path: -(finished / path).stat().st_mtime):
        (finished / path).touch()
    data.touch()
    assert "Nothing to be done" in snakemake(finished, CONFIG, METRICS, SWEEP)
    status = data.stat()
    data.write_bytes(data.read_bytes().replace(b"\n1,", b"\n2,", 1))
    os.utime(data, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert {"join", "train", "tables"} <= rules_to_run(finished, CONFIG, METRICS)


def test_other_targets_keep_no_numbers_of_an_earlier_config(finished):
    before = results_in(finished)
    assert "after a real run" in snakemake(finished, CONFIG | {"k": 3}, LISTS, "--dry-run")
    assert results_in(finished) == before
    snakemake(finished, CONFIG | {"k": 3}, LISTS)
    remaining = {path.rpartition("/")[2] for path in results_in(finished)}
    assert remaining == {"joined.npz", "split.npz", "candidates.npz", "OR.tsv", "OR.facts.json"}


def test_a_forced_job_that_gives_other_numbers_outdates_other_targets(tmp_path, write):
    save_data(tmp_path), write("m.py", MODEL)
    write("helper.py", HELPER.replace("score=score", "score=int(open('score').read())"))
    config = CONFIG | {"models": ["Mine"], "settings": {"Mine": {"use": "m.py:mine"}}}
    folder = "results/mine/builtin/Mine/seed42"
    write("score", "1")
    snakemake(tmp_path, config, f"{folder}/OR.tsv")
    write("score", "2")
    snakemake(tmp_path, config, f"{folder}/candidates.npz", "--force")
    assert os.listdir(tmp_path / folder) == ["candidates.npz"]


def test_results_leave_with_their_config_and_return_with_it(finished):
    before, split = results_in(finished), "results/mine/data/split.npz"
    other = CONFIG | {"models": ["UserKNN"]}
    assert "Nothing to be done" in snakemake(finished, other, split)
    assert results_in(finished) == {split, "results/mine/data/joined.npz"}
    snakemake(finished, CONFIG | {"run": ["demo"]}, "results/demo/data/joined.npz")
    assert not (finished / "results/mine").exists()
    assert "Nothing to be done" in snakemake(finished, CONFIG, METRICS, SWEEP)
    assert results_in(finished) == before


def test_an_edited_table_is_kept_and_made_again(finished):
    table = finished / "results/tables/table1.tex"
    written = table.read_text()
    table.write_text(f"{written}% mine")
    snakemake(finished, CONFIG, "--unlock")
    assert table.read_text().endswith("% mine")
    printed = snakemake(finished, CONFIG, METRICS)
    (kept,) = finished.glob("set-aside/*/tables/table1.tex")
    assert "table1.tex was edited" in printed and kept.parts[-3] in printed
    assert kept.read_text().endswith("% mine") and table.read_text() == written


def test_deleting_all_output_keeps_an_edit_and_a_report_takes_no_old_numbers(finished):
    printed = snakemake(finished, CONFIG | {"k": 2}, "--report", "all.html", fails=True)
    assert "did not come from the present" in printed and not (finished / "all.html").exists()
    (finished / "results/tables/table1.tex").write_text("% mine")
    snakemake(finished, CONFIG, "--delete-all-output")
    (kept,) = finished.glob("set-aside/*/tables/table1.tex")
    assert kept.read_text() == "% mine" and not (finished / METRICS).exists()


def test_elliot_reruns_for_its_own_settings_and_not_for_other_code(finished, write, tmp_path):
    """A stand-in for Elliot and its libraries lies in a folder that `elliot.home` names."""
    write(
        "home/python", f'#!/bin/sh\n[ "$2" = -c ] || [ "$1" = -c ] || exec "{sys.executable}" "$@"'
    )
    (tmp_path / "home/python").chmod(0o755)
    write("home/elliot/__init__.py", "__version__ = '0.3.1'"), write("home/elliot/run.py", ELLIOT)
    for name in ("tensorflow", "scikit_learn"):
        write(f"home/{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
    config = CONFIG | {"elliot": {"home": f"{tmp_path}/home", "python": f"{tmp_path}/home/python"}}
    candidates = "results/mine/elliot/ItemKNN/unseeded/candidates.npz"
    snakemake(finished, config, candidates)
    write("matplotlib-99.dist-info/METADATA", "Name: matplotlib\nVersion: 99\n")
    more = config | {"models": ["ItemKNN", "UserKNN"], "settings": {"BPRMF": {"epochs": 1}}}
    printed = snakemake(finished, more, candidates, PYTHONPATH=str(tmp_path))
    assert "Nothing to be done" in printed
    changed = config | {"settings": {"ItemKNN": {"neighbors": 3}}}
    assert "run_elliot" in rules_to_run(finished, changed, candidates)


def test_every_job_has_its_resources_before_its_inputs_exist(tmp_path):
    """Otherwise a cluster's job group would reserve nothing for it."""
    save_data(tmp_path)
    printed = snakemake(tmp_path, CONFIG, "--dry-run", "--snakefile", ROOT / "workflow/Snakefile")
    memory = dict(re.findall(r"rule (\w+):\n(?: .*\n)*? .*\bmem_mb=([^,]+)", printed))
    assert {"split", "evaluate", "write_report"} <= memory.keys()
    assert all(map(str.isdigit, memory.values())) and int(memory["split"]) > 300, memory
