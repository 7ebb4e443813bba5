"""A result belongs to the inputs, settings and code that made it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from moregin.datasets import synthetic
from support.workflow import TINY, command, read_rows, rules_to_run, snakemake

pytestmark = pytest.mark.slow

METRICS, SWEEP = "results/metrics.csv", "results/tables/trade_off.csv"
LISTS = "results/mine/builtin/ItemKNN/seed42/OR.tsv"
CONFIG = {
    "run": ["mine"],
    "datasets": {"mine": {"ratings": "data.csv"}},
    "models": ["ItemKNN"],
    "rerankers": ["OR"],
    "protocol": "paper",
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
    files = (path.relative_to(folder) for path in folder.glob("results/[!.]*/**/*"))
    files = [*files, *(path.relative_to(folder) for path in folder.glob("results/*.*"))]
    return {str(path): (folder / path).read_bytes() for path in files if (folder / path).is_file()}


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
    printed = snakemake(finished, CONFIG | {"k": 3}, *as_a_job, fails=True, MOREGIN_RUN="1")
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


def test_a_copy_without_snakemakes_records_reruns_nothing(original, tmp_path):
    folder = shutil.copytree(original, tmp_path / "copy", copy_function=shutil.copy)
    shutil.rmtree(folder / ".snakemake")
    assert "Nothing to be done" in snakemake(folder, CONFIG, METRICS, SWEEP)


def test_a_change_reaches_a_target_through_deleted_and_future_files(finished):
    (finished / LISTS).unlink()
    os.utime(finished / METRICS, (2**31, 2**31))
    snakemake(finished, CONFIG | {"k": 3}, METRICS)
    assert {row["rank"] for row in read_rows(finished / LISTS, "\t")} == set("123")
    assert not rules_to_run(finished, CONFIG | {"k": 3}, METRICS)
    assert "trade_off" in rules_to_run(finished, CONFIG | {"k": 3}, SWEEP)


def test_a_forced_job_passes_its_other_numbers_on(tmp_path, write):
    save_data(tmp_path), write("m.py", MODEL)
    write("helper.py", HELPER.replace("score=score", "score=int(open('score').read())"))
    config = CONFIG | {"models": ["Mine"], "settings": {"Mine": {"use": "m.py:mine"}}}
    lists = LISTS.replace("ItemKNN", "Mine")
    candidates = lists.replace("OR.tsv", "candidates.npz")
    write("score", "1")
    snakemake(tmp_path, config, lists)
    (tmp_path / candidates).touch()
    write("score", "2")
    snakemake(tmp_path, config, lists, "--forcerun", "train")
    assert {float(row["score"]) for row in read_rows(tmp_path / lists, "\t")} == {2}
    write("score", "3")
    snakemake(tmp_path, config, candidates, "--force")
    assert rules_to_run(tmp_path, config, lists) == {"rerank"}


def test_a_slip_in_the_config_and_a_run_of_another_dataset_delete_nothing(finished, write):
    write("copy/results/notes.txt", "mine")
    before = results_in(finished)
    printed = snakemake(finished, CONFIG | {"min_ratings": {"user": 5000}}, METRICS, fails=True)
    assert "min_ratings" in printed and results_in(finished) == before
    snakemake(finished, CONFIG | TINY, "results/demo/data/joined.npz")
    assert results_in(finished).items() > before.items()
    assert "Nothing to be done" in snakemake(finished, CONFIG, METRICS, SWEEP)


def test_an_edited_table_is_kept_and_made_again(finished):
    table = finished / "results/tables/table1.tex"
    written = table.read_text()
    table.write_text(f"{written}% mine")
    assert rules_to_run(finished, CONFIG, METRICS) == {"tables"}
    assert table.read_text().endswith("% mine") and not (finished / "set-aside").exists()
    printed = snakemake(finished, CONFIG, METRICS)
    (kept,) = finished.glob("set-aside/*/tables/table1.tex")
    assert "table1.tex was edited" in printed and kept.parts[-3] in printed
    assert kept.read_text().endswith("% mine") and table.read_text() == written


def test_summary_touch_and_delete_all_output_do_as_snakemakes_manual_says(finished):
    def plans(config):
        rows = [line.split("\t") for line in snakemake(finished, config, METRICS, "-S").split("\n")]
        return {row[0]: row[-1] for row in rows if row[0].startswith("results/")}

    before, changed = results_in(finished), CONFIG | {"k": 3}
    assert set(plans(CONFIG).values()) == {"no update"}
    assert plans(changed)[LISTS] == "update pending"
    assert plans(changed)["results/mine/data/split.npz"] == "no update"
    snakemake(finished, changed, METRICS, "--touch")
    assert results_in(finished) == before and not rules_to_run(finished, changed, METRICS)
    (finished / "results/notes.txt").write_text("mine")
    snakemake(finished, CONFIG, METRICS, SWEEP, "--delete-all-output")
    assert results_in(finished).keys() == {"results/notes.txt"}


def test_results_under_earlier_seals_are_made_again_and_kept(finished, write):
    for seal in finished.glob("results/.seals/**/*.seal"):
        seal.write_text(json.dumps(json.loads(seal.read_text()) | {"format": 2}))
    waiting = Path(write("copy/cache/outdated/other/data/split.npz", "kept"))
    (finished / LISTS).write_text("earlier")
    snakemake(finished, CONFIG, LISTS)
    (kept,) = finished.glob(f"set-aside/*/{LISTS.removeprefix('results/')}")
    assert (kept.read_text(), waiting.read_text()) == ("earlier", "kept")
    assert read_rows(finished / LISTS, "\t")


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
    snakemake(finished, config, timed := "results/tables/time_and_memory.csv")
    training = read_rows(finished / timed)[0]
    assert training["engine"] == "elliot" and training["processor"] and int(training["peak_mb"])
    write("matplotlib-99.dist-info/METADATA", "Name: matplotlib\nVersion: 99\n")
    more = config | {"models": ["ItemKNN", "UserKNN"], "settings": {"BPRMF": {"epochs": 1}}}
    printed = snakemake(finished, more, candidates, PYTHONPATH=str(tmp_path))
    assert "Nothing to be done" in printed
    changed = config | {"settings": {"ItemKNN": {"neighbors": 3}}}
    assert "run_elliot" in rules_to_run(finished, changed, candidates)


def test_every_job_has_its_resources_before_its_inputs_exist(tmp_path):
    """Otherwise a cluster's job group would reserve nothing for it."""
    save_data(tmp_path)
    printed = snakemake(tmp_path, CONFIG, "--dry-run")
    memory = dict(re.findall(r"rule (\w+):\n(?: .*\n)*? .*\bmem_mb=([^,]+)", printed))
    assert {"split", "evaluate", "write_report"} <= memory.keys()
    assert all(map(str.isdigit, memory.values())) and int(memory["split"]) > 300, memory
