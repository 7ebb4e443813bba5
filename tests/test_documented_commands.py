"""The options of the commands, as the manual gives them."""

import io
import re

import pandas as pd
import pytest

from moregin import __version__
from moregin.cli import main
from support.commands import moregin
from support.tables import flags, table
from support.worked import LIST_COLUMNS, MIXED, MIXED_METRICS, TWO_CATEGORIES, TWO_GROUPS


@pytest.fixture
def rerank(tmp_path):
    def rerank(tables, options):
        out = tmp_path / "lists.csv"
        assert main(["rerank", *flags(tmp_path, **tables), f"--out={out}", *options.split()]) == 0
        lists = pd.read_csv(out)
        assert list(lists)[:4] == LIST_COLUMNS
        return list(lists["item"])

    return rerank


def test_version(tmp_path):
    assert moregin(tmp_path, "--version").stdout == f"moregin {__version__}\n"


def test_rerank_gives_ten_items_by_default(rerank):
    candidates = TWO_GROUPS["items"][["item"]].assign(user="ann", score=range(32))
    assert len(rerank(TWO_GROUPS | {"candidates": candidates}, "--method OR")) == 10


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--method Joint --group-targets equal", "e1 e2 n1 n2"),
        ("--method MOReGIn --group-targets catalogue", "e1 e2 e3 n1"),
        ("--method Joint --set weight=8 --set tolerance=0.3", "e1 e2 n1 n2"),
    ],
)
def test_rerank_takes_targets_and_settings(rerank, options, expected):
    assert sorted(rerank(TWO_GROUPS, f"--k 4 {options}")) == expected.split()


@pytest.mark.parametrize(
    ("option", "expected"),
    [("", "w1 d1"), ("--category-counting first", "d1 d2"), ("--protocol paper", "d1 d2")],
)
def test_rerank_takes_columns_a_separator_and_the_counting(rerank, option, expected):
    items = TWO_CATEGORIES["items"].replace(r"\|", ";", regex=True)
    tables = TWO_CATEGORIES | {
        "train": TWO_CATEGORIES["train"].rename(columns={"rating": "votes"}),
        "items": items.rename(columns={"categories": "subjects"}),
    }
    reading = "--separator ; --column categories=subjects --column rating="
    assert rerank(tables, f"--method CL --k 2 {reading} {option}") == expected.split()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--k 1", {"ndcg": 3 / 5 / 2}),
        ("--k 1 --order file", {"ndcg": 1 / 5 / 2}),
        ("--k 1 --protocol paper", {"ndcg": 15 / 63 / 2}),
        ("--group-targets equal", {"delta_total": 2 * (4 / 5 - 1 / 2)}),
        ("--category-counting first", {"user_miscalibration": 1.5}),
    ],
)
def test_evaluate_prints_the_metrics(tmp_path, capsys, options, expected):
    tables = MIXED | {"lists": MIXED["lists"].assign(rank=[2, 1, 2, 1])}
    assert main(["evaluate", *flags(tmp_path, **tables), *options.split()]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out), index_col="metric")["value"]
    assert list(printed.index) == list(MIXED_METRICS)
    assert dict(printed[list(expected)]) == pytest.approx(expected)


def test_evaluate_prints_no_metrics_for_bad_input(tmp_path, capsys):
    tables = MIXED | {"lists": table("user item", ("ann", "unlisted"))}
    assert main(["evaluate", *flags(tmp_path, **tables)]) == 1
    printed = capsys.readouterr()
    assert not printed.out and "'unlisted'" in printed.err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options"), [("config.yaml", []), ("mine.yaml", ["--configfile", "mine.yaml"])]
)
def test_run_reads_a_config_in_this_folder_and_takes_snakemakes_options(tmp_path, name, options):
    (tmp_path / name).write_text("{run: [demo], models: [BPRMF]}")
    done = moregin(tmp_path, "run", "--cores", "2", "--dry-run", *options, "--config", "seeds=[3]")
    planned = set(re.findall(r"results/(\S+)/OR\.tsv", done.stdout + done.stderr))
    assert planned == {"demo/builtin/BPRMF/seed3"}
