"""Where the command line writes, and what it says when it has to stop."""

import bz2
import gzip
import io
import lzma
import os
import re
import resource
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from moregin import api
from moregin.cli import main
from support.workflow import read_rows, snakemake

TRAIN = "user,item,rating\nann,a,5\n"
ITEMS = "item,groups,categories\na,N,X\nb,S,Y\nc,N,Y\n"
CANDIDATES = "user,item,score\nann,b,2\nann,c,1\n"
TSV = b"user\titem\tscore\trank\nann\tb\t2.0\t1\n"
CSV = TSV.replace(b"\t", b",")
AWKWARD_IDS = ["a\rb", "a\nb", "a\r\nb", "a\tb", "a,b", '"a', "a\u2028b", "a\x0cb"]


@pytest.fixture
def rerank(write, tmp_path, monkeypatch):
    """Write the inputs to the current folder, and return a command that lacks only `--out`."""
    monkeypatch.chdir(tmp_path)
    tables = {"train": TRAIN, "items": ITEMS, "candidates": CANDIDATES}
    flags = [f"--{name}={write(f'{name}.csv', text)}" for name, text in tables.items()]
    return ["rerank", *flags, "--method=OR", "--k=1"]


def moregin(*arguments, **how):
    command = [sys.executable, "-m", "moregin", *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **how)


@pytest.mark.parametrize(
    ("name", "unpack", "expected"),
    [
        ("lists.csv.gz", gzip.decompress, CSV),
        ("LISTS.TSV.BZ2", bz2.decompress, TSV),
        ("lists.xz", lzma.decompress, TSV),
        ("new/lists.run2", bytes, TSV),
    ],
    ids=["gzip", "bzip2", "xz", "no format"],
)
def test_the_output_is_what_its_name_says(rerank, name, unpack, expected):
    assert main([*rerank, "--out", name]) == 0
    assert unpack(Path(name).read_bytes()) == expected


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("lists.xlsx", "does not write .xlsx files"),
        ("lists.json.gz", "does not write .json.gz files"),
        ("lists.parquet.gz", "does not write .parquet.gz files"),
        ("lists.csv.zip", "does not write .zip files"),
        ("new/", "it names a folder"),
        ("train.csv/lists.tsv", "Not a directory"),
        ("loop", "Too many levels of symbolic links"),
        ("to-input.csv", "would overwrite an input"),
        ("to-csv.parquet", "their endings name different formats"),
    ],
)
def test_an_unfit_output_is_refused_before_any_work(rerank, write, capsys, name, cause):
    links = {"loop": "loop", "to-input.csv": "train.csv", "to-csv.parquet": "lists.csv"}
    for link, target in links.items():
        os.symlink(target, link)
    write("items.csv", "")  # Had the work begun, this would be the cause.
    before = sorted(os.listdir())
    assert main([*rerank, "--out", name]) == 1
    assert cause in capsys.readouterr().err and sorted(os.listdir()) == before


def test_a_link_stays_and_its_target_is_written_with_its_permissions(rerank, write):
    os.chmod(write("store/old.csv", "old"), 0o600)
    for link, target in (("latest", "store/old.csv"), ("next.csv", "store/new.csv")):
        os.symlink(target, link)
        assert main([*rerank, "--out", link]) == 0
        assert os.readlink(link) == target and Path(target).read_bytes() == CSV
    assert os.stat("store/old.csv").st_mode & 0o777 == 0o600


def test_a_pipe_is_written_and_not_replaced(rerank):
    os.mkfifo("pipe.parquet")
    with open(os.open("pipe.parquet", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        assert main([*rerank, "--out", "pipe.parquet"]) == 0
        assert pd.read_parquet(io.BytesIO(pipe.read()))["item"].tolist() == ["b"]


def test_standard_output_is_appended_to(rerank, write):
    os.symlink("/dev/fd/1", "stdout")
    with open(write("all.tsv", "earlier\n"), "a") as file:
        assert moregin(*rerank, "--out=stdout", stdout=file).returncode == 0
    assert Path("all.tsv").read_bytes() == b"earlier\n" + TSV


def test_a_closed_pipe_is_one_line():
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing) as pipe:
        done = moregin("schema", stdout=pipe)
    assert done.stderr == "moregin: error: standard output: cannot be written: Broken pipe\n"


def write_awkward_tables():
    """Write tables in which each user is recommended the item that has the user's own id."""
    ids = pd.DataFrame({"user": AWKWARD_IDS, "item": AWKWARD_IDS, "rating": 1})
    ids.assign(item="seen").to_parquet("train.parquet")
    ids.to_parquet("test.parquet")
    ids.rename(columns={"rating": "score"}).to_parquet("candidates.parquet")
    items = pd.DataFrame({"item": ["seen", *AWKWARD_IDS], "groups": "N", "categories": "X"})
    items.to_parquet("items.parquet")


@pytest.mark.parametrize("out", ["lists.tsv", "lists.csv"])
def test_ids_with_line_ends_and_delimiters_come_back_from_a_file(
    tmp_path, monkeypatch, capsys, out
):
    monkeypatch.chdir(tmp_path)
    write_awkward_tables()
    shared = ["--train=train.parquet", "--items=items.parquet", "--k=1"]
    rerank = ["rerank", "--method=OR", "--candidates=candidates.parquet"]
    assert main([*rerank, *shared, "--out", out]) == 0
    rows = read_rows(out, "," if out.endswith("csv") else "\t")
    assert sorted(row["item"] for row in rows) == sorted(AWKWARD_IDS)
    assert main(["evaluate", *shared, "--test=test.parquet", "--lists", out]) == 0
    assert "ndcg,1.0" in capsys.readouterr().out.split()


@pytest.mark.slow
def test_ids_with_line_ends_and_delimiters_pass_through_the_workflow(tmp_path):
    rows = [
        (user, item, 1 + row % 5, row)
        for start, user in enumerate(AWKWARD_IDS)
        for row, item in enumerate((AWKWARD_IDS * 2)[start : start + 5])
    ]
    ratings = pd.DataFrame(rows, columns=["user", "item", "rating", "timestamp"])
    ratings.to_parquet(tmp_path / "ratings.parquet")
    items = {"item": AWKWARD_IDS, "groups": list("NS" * 4), "categories": list("XXYY" * 2)}
    pd.DataFrame(items).to_parquet(tmp_path / "items.parquet")
    datasets = {"own": {"ratings": "ratings.parquet", "items": "items.parquet"}}
    config = {"run": ["own"], "datasets": datasets, "models": ["ItemKNN"], "rerankers": ["OR"]}
    snakemake(tmp_path, config | {"k": 2}, "results/metrics.csv")
    (lists,) = tmp_path.glob("results/own/*/ItemKNN/seed*/OR.tsv")
    assert sorted(row["user"] for row in read_rows(lists, "\t")) == sorted(AWKWARD_IDS * 2)
    assert sorted(api.results(tmp_path / "results").lists["user"]) == sorted(AWKWARD_IDS * 2)


@pytest.mark.parametrize(
    "step",
    ["pyarrow.compute.cast", "pyarrow.parquet.ParquetFile.read", "moregin.api.arguments.as_given"],
)
def test_lack_of_memory_is_not_blamed_on_the_input(rerank, write, monkeypatch, capsys, step):
    def fail(*_, **__):
        raise pa.ArrowMemoryError("malloc of size 64 failed")

    write("candidates.csv", pd.read_csv("candidates.csv").to_parquet())
    write("lists.tsv", "old")
    monkeypatch.setattr(step, fail)
    assert main([*rerank, "--out=lists.tsv"]) == 1
    assert "moregin: error: out of memory" in capsys.readouterr().err
    assert Path("lists.tsv").read_text() == "old"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces `ulimit -v`")
def test_a_library_that_cannot_load_under_a_memory_limit_is_lack_of_memory(rerank):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (60 * 2**20, 60 * 2**20))

    done = moregin(*rerank, "--out=lists.tsv", preexec_fn=limit)
    assert done.returncode == 1 and re.fullmatch("moregin: error: out of memory.*\n", done.stderr)


def test_run_says_when_snakemake_has_nowhere_to_write(write, monkeypatch, capsys):
    monkeypatch.setattr("os.execv", lambda *_: pytest.fail("Snakemake was started"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", write("home", ""))  # Unlike permissions, a file stops root too.
    assert main(["run"]) == 1
    assert "home is not a folder. Set XDG_CACHE_HOME" in capsys.readouterr().err
    assert main(["run", "--dry-run", "-d", write("work", "")]) == 1
    assert "work is not a folder. Name a writable folder" in capsys.readouterr().err


def test_a_setting_can_be_a_list(rerank, tmp_path):
    fair = [*rerank, "--method=FAIR", "--set=p=0.99", "--out=out.tsv"]
    for label, item in (("N", "c"), ("S", "b")):
        main([*fair, f"--set=protected=[{label}]"])
        assert read_rows(tmp_path / "out.tsv", "\t")[0]["item"] == item
