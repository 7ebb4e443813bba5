"""Reruns after damage, a kill or a change."""

import os
import re
import shutil
import signal
import subprocess

import pandas as pd
import pytest
from filelock import FileLock

from moregin.datasets import synthetic
from support.workflow import ROOT, TINY, command, lists_in, read_rows, rules_to_run, snakemake

pytestmark = pytest.mark.slow

METRICS = "results/metrics.csv"
LISTS = "results/demo/builtin/ItemKNN/seed42/MOReGIn.tsv"
NEW_RERANKER = """
from moregin.components import Reranker, Reranking

LAST = Reranker(lambda lists, context, _: Reranking(lists.pick(lists.first_positions(context.k)[:, ::-1])))
"""


def outcome(folder):
    return lists_in(folder), (folder / METRICS).read_bytes()


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    snakemake(folder := tmp_path_factory.mktemp("undisturbed"), TINY, METRICS)
    return folder


@pytest.fixture
def finished(undisturbed, tmp_path):
    return shutil.copytree(undisturbed, tmp_path / "copy")


def test_a_kill_leaves_nothing_that_a_plain_rerun_trips_on(undisturbed, tmp_path):
    # The job has begun once it speaks, and the run holds its lock and Snakemake's mark on the output.
    with subprocess.Popen(
        command(tmp_path, TINY, METRICS), stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        assert any("[join demo]" in line for line in run.stderr)
        os.killpg(run.pid, signal.SIGKILL)
    snakemake(tmp_path, TINY, METRICS)
    assert outcome(tmp_path) == outcome(undisturbed)


def test_a_second_run_in_a_folder_is_refused(finished):
    with FileLock(finished / ".snakemake/moregin/lock"):
        printed = snakemake(finished, TINY | {"k": 3}, METRICS, fails=True)
    assert "another run is working" in printed and not rules_to_run(finished, TINY, METRICS)


def test_a_retry_doubles_memory_and_time(finished):
    def reserved(attempt):
        printed = snakemake(finished, TINY | {"k": 3}, LISTS, "--dry-run", f"--attempt={attempt}")
        return [int(re.search(rf"\b{name}=(\d+)", printed)[1]) for name in ("mem_mb", "runtime")]

    assert reserved(3) == pytest.approx([4 * amount for amount in reserved(1)], abs=4)


def test_damaged_results_are_named_and_made_again(finished, undisturbed):
    candidates = "results/demo/builtin/ItemKNN/unseeded/candidates.npz"
    os.truncate(finished / candidates, 100)
    (finished / LISTS).write_bytes((finished / LISTS).read_bytes().replace(b"\n1\t", b"\n2\t", 1))
    printed = snakemake(finished, TINY, METRICS)
    assert all(f"{path} was edited or damaged" in printed for path in (candidates, LISTS))
    assert outcome(finished) == outcome(undisturbed)


def test_the_seals_judge_results_without_snakemakes_records(finished):
    shutil.rmtree(finished / ".snakemake")
    assert rules_to_run(finished, TINY | {"k": 3}, METRICS) == {"rerank", "evaluate", "tables"}
    assert not rules_to_run(finished, TINY, METRICS)


def test_changed_code_reruns_what_imports_it_and_no_more(finished, tmp_path):
    root = tmp_path / "checkout"
    shutil.copytree(
        ROOT,
        root,
        ignore=shutil.ignore_patterns(".*", "results", "logs", "cache", "work", "__pycache__"),
    )

    def after_changing(module):
        with (root / "src/moregin" / module).open("a") as file:
            file.write("CHANGED = True\n")
        return rules_to_run(finished, TINY, METRICS, root=root)

    assert after_changing("datasets/omdb/client.py") == set()
    errors = root / "src/moregin/core/errors.py"
    errors.write_text(errors.read_text().replace('"""', '"""Reworded. ', 1) + "# A comment.\n")
    assert not rules_to_run(finished, TINY, METRICS, root=root)
    # A new built-in re-ranker is one file and one line, and an upgraded plotting library trains nothing.
    (root / "src/moregin/rerank/last.py").write_text(NEW_RERANKER)
    table = root / "src/moregin/components/builtin.py"
    line = '"Last": "moregin.rerank.last:LAST",'
    table.write_text(table.read_text().replace("    Reranker: {\n", f"    Reranker: {{\n{line}\n"))
    (root / "src/matplotlib-99.dist-info").mkdir()
    (root / "src/matplotlib-99.dist-info/METADATA").write_text("Name: matplotlib\nVersion: 99\n")
    assert after_changing("models/neumf.py") == after_changing("rerank/queue.py") == set()
    printed = snakemake(
        finished, TINY | {"rerankers": ["OR", "MOReGIn", "Last"]}, METRICS, root=root
    )
    assert printed.count("rule rerank:") == 1 and "rule train:" not in printed
    snakemake(finished, TINY, METRICS, root=root)
    assert after_changing("rerank/candidate_buckets.py") == {"rerank", "evaluate", "tables"}
    assert after_changing("models/selection.py") == {"train", "rerank", "evaluate", "tables"}


def test_seeds_live_side_by_side_and_share_a_deterministic_model(finished, undisturbed):
    assert "train" not in rules_to_run(finished, TINY | {"seeds": [7]}, METRICS)
    snakemake(finished, TINY | {"seeds": [7]}, METRICS)
    assert {row["seed"] for row in read_rows(finished / METRICS)} == {"7"}
    snakemake(finished, TINY, METRICS)
    assert (finished / METRICS).read_bytes() == (undisturbed / METRICS).read_bytes()
    assert len(lists_in(finished)) == 4


def test_sensitivity_retrains_only_for_the_other_split(finished):
    printed = snakemake(finished, TINY, "sensitivity")
    values = {}
    for row in read_rows(finished / "results/tables/sensitivity.csv"):
        values.setdefault(row["reading"], {})[row["reranker"], row["metric"]] = row["value"]
    usual = values.pop("as configured")
    changed = {
        variant: {cell for cell in usual if own[cell] != usual[cell]}
        for variant, own in values.items()
    }
    assert set(changed) == {"genres_split", "buckets_each", "random_split", "top_100"}
    assert ("OR", "delta_genre") in changed["genres_split"] and ("OR", "ndcg") not in changed[
        "genres_split"
    ]
    assert ("OR", "ndcg") in changed["random_split"]
    for variant in ("buckets_each", "top_100"):
        assert {reranker for reranker, _ in changed[variant]} == {"MOReGIn"}
    assert printed.count("rule train:") == 1


def test_sensitivity_of_an_outside_model_alone(tmp_path):
    ratings, items = map(pd.DataFrame, synthetic.generate(synthetic.Settings(20, 40, 300)))
    ratings.merge(items).to_csv(tmp_path / "data.csv")
    scores = ratings[["user"]].drop_duplicates().merge(items[["item"]], how="cross")
    scores.assign(score=scores["item"]).to_csv(tmp_path / "scores.csv")
    mine = {"ratings": "data.csv", "candidates": {"Mine": "scores.csv"}, "top_n": 20}
    config = {"run": ["mine"], "datasets": {"mine": mine}, "models": [], "rerankers": ["OR"]}
    snakemake(tmp_path, config, "sensitivity")
    rows = read_rows(tmp_path / "results/tables/sensitivity.csv")
    assert {row["reading"] for row in rows} == {"as configured", "genres_first"}


def test_a_curves_missing_column_and_a_future_date_are_refused_before_any_job(tmp_path, write):
    ratings = write("ratings.csv", "user,item,timestamp\n1,1,1\n1,2,2\n")
    config = {"run": ["a"], "datasets": {"a": {"ratings": ratings}}, "rerankers": ["OR"]}
    assert "Joint" in snakemake(tmp_path, config, "sweep", "--dry-run", fails=True)
    assert "join" in rules_to_run(tmp_path, config, "splits")
    os.utime(ratings, (2**32, 2**32))
    assert "its date lies in the future" in snakemake(tmp_path, config, "splits", fails=True)


def test_a_config_as_windows_saves_it_and_faults_before_any_job(tmp_path):
    assert "join" in rules_to_run(
        tmp_path, b"\xef\xbb\xbf# mine\r\n\r\nrun: [demo]\r\n", "--config", "seeds=[1,2]"
    )
    assert "own.yaml, line 1: Run: unknown key" in snakemake(tmp_path, b"Run: [demo]", fails=True)
    assert "is no checkout of Elliot" in snakemake(
        tmp_path, TINY | {"elliot": {"home": "."}}, fails=True
    )
    assert not (tmp_path / "results").exists()
