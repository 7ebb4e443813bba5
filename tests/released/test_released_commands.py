"""The command line, as README.md and docs/own-lists.md described it at the release d0c0dbd."""

import io
import json
import re

import pandas as pd
import pytest

from released import made_up
from released.as_a_user import items_by_user, metrics_in, moregin, read_text_table, starts_with
from released.made_up import LIST_COLUMNS, METRICS, MIXED_METRICS, frame


def flags_for(folder, tables):
    made_up.save(folder, tables)
    return [word for name in tables for word in (f"--{name}", f"{name}.csv")]


def rerank(folder, tables, options, out="lists.tsv", fails=False):
    flags = [*flags_for(folder, tables), "--out", out, *options.split()]
    moregin(folder, "rerank", *flags, fails=fails)
    return folder / out


def evaluate(folder, tables, options):
    printed = moregin(folder, "evaluate", *flags_for(folder, tables), *options.split()).stdout
    table = pd.read_csv(io.StringIO(printed))
    assert starts_with(table, "metric value") and list(table["metric"][:6]) == METRICS
    return metrics_in(table, METRICS)


def test_version(tmp_path):
    assert re.match(r"moregin \d+\.\d+", moregin(tmp_path, "--version").stdout)


@pytest.mark.parametrize(
    ("out", "read", "options", "expected"),
    [
        ("lists.tsv", read_text_table, "--method Joint --group-targets training", "e1 n1 n2 n3"),
        ("lists.txt", read_text_table, "--method Joint --group-targets equal", "e1 e2 n1 n2"),
        ("lists.csv", pd.read_csv, "--method MOReGIn --group-targets catalogue", "e1 e2 e3 n1"),
        (
            "lists.parquet",
            pd.read_parquet,
            "--method PF --share NA=0.5 --share EU=0.5 --set exposure=false",
            "e1 e2 n1 n2",
        ),
        (
            "lists.tsv",
            read_text_table,
            "--method Joint --set weight=8 --set tolerance=0.3",
            "e1 e2 n1 n2",
        ),
    ],
)
def test_rerank_follows_targets_and_settings_in_each_format(tmp_path, out, read, options, expected):
    lists = read(rerank(tmp_path, made_up.two_groups(), f"--k 4 {options}", out))
    assert list(lists.columns) == LIST_COLUMNS + ["phase"] * ("MOReGIn" in options)
    assert sorted(lists["item"]) == expected.split()
    assert list(lists["rank"].astype(int)) == [1, 2, 3, 4]


def test_rerank_gives_ten_items_by_default(tmp_path):
    ratings, items = made_up.library()
    candidates = made_up.scores_for_all(ratings, items)
    tables = {"train": ratings, "items": items, "candidates": candidates}
    lists = read_text_table(rerank(tmp_path, tables, "--method OR"))
    assert list(lists.groupby("user").size()) == [10] * 24


def test_rerank_takes_columns_separator_and_category_counting(tmp_path):
    tables = made_up.two_categories()
    tables["train"].columns = ["user", "item", "votes"]
    tables["items"] = tables["items"].replace(r"\|", ";", regex=True)
    tables["items"].columns = ["item", "country", "subjects"]
    options = (
        "--method CL --k 2 --category-counting split --separator ; "
        "--column groups=country --column categories=subjects --column rating="
    )
    lists = read_text_table(rerank(tmp_path, tables, options))
    assert items_by_user(lists) == {"ann": ["w1", "d1"]}


def test_rerank_fails_on_bad_input_and_writes_nothing(tmp_path):
    tables = made_up.two_groups()
    tables["candidates"] = pd.concat([tables["candidates"]] * 2)
    assert not rerank(tmp_path, tables, "--method OR", fails=True).exists()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--k 2", MIXED_METRICS),
        ("--k 1 --group-targets equal", {"delta_total": 2 * (2 / 3 - 1 / 2), "ndcg": 3 / 63 / 2}),
        ("--k 2 --group-targets training --category-counting first", MIXED_METRICS),
        ("--group-targets catalogue", {"delta_total": 2 * (4 / 5 - 5 / 7)}),
        ("--share NA=0.9 --share EU=0.1", {"delta_total": 2 * (0.9 - 4 / 5)}),
    ],
)
def test_evaluate_prints_the_metrics(tmp_path, options, expected):
    found = evaluate(tmp_path, made_up.mixed(), options)
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_evaluate_takes_order_columns_separator_and_category_counting(tmp_path):
    tables = made_up.mixed()
    tables["lists"]["rank"] = [2, 1, 2, 1]
    tables["items"] = tables["items"].replace(r"\|", ";", regex=True)
    tables["items"].columns = ["item", "country", "categories"]
    options = "--k 2 --order file --column groups=country --separator ; --category-counting split"
    assert evaluate(tmp_path, tables, options) == pytest.approx(
        MIXED_METRICS | {"delta_genre": 1, "user_miscalibration": 1}
    )


def test_evaluate_fails_on_bad_input_and_prints_no_metrics(tmp_path):
    tables = made_up.mixed() | {"lists": frame("user item", ("ann", "unlisted"))}
    assert not moregin(tmp_path, "evaluate", *flags_for(tmp_path, tables), fails=True).stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options"), [("config.yaml", []), ("mine.yaml", ["--configfile", "mine.yaml"])]
)
def test_run_reads_a_config_in_this_folder_and_takes_snakemakes_options(tmp_path, name, options):
    (tmp_path / name).write_text(json.dumps({"run": ["demo"], "models": ["BPRMF"]}))
    done = moregin(tmp_path, "run", "--cores", "2", "--dry-run", *options, "--config", "seeds=[3]")
    planned = set(re.findall(r"results/(\S+)/OR\.tsv", done.stdout + done.stderr))
    assert planned == {"demo/builtin/BPRMF/seed3"}


def test_run_names_the_file_and_the_line_of_a_config_that_is_not_yaml(tmp_path):
    (tmp_path / "config.yaml").write_text("run: [demo]\nk: 5\ntop_n: 20: 30\n")
    printed = moregin(tmp_path, "run", "--cores", "2", "--dry-run", fails=True).stderr
    assert "config.yaml" in printed and re.search(r"\b3\b", printed)
