"""Seals, reviews and runs, on a workflow of two jobs that copy a file."""

import json
import os
import socket
import time
from pathlib import Path

import pytest

from moregin.errors import InputError
from moregin.files import checksums
from moregin.files.atomic import write_text
from moregin.pipeline import runs, seals
from moregin.pipeline.review import Recipe, Review

INPUT_OF = {"results/a/first": "data", "results/a/second": "results/a/first"}
FIRST, SECOND = INPUT_OF


def start_run():
    runs.name_run()
    runs.end_earlier_runs()


def job(path, params=()):
    return seals.sealing("copy", [], params, [INPUT_OF[path]], [path])


def review(configured=INPUT_OF, named=()):
    recipes = {path: Recipe(seals.fingerprint("copy", []), [INPUT_OF[path]]) for path in configured}
    return Review(recipes.get, named)


@pytest.fixture(autouse=True)
def finished(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(runs.RUN_VARIABLE, "")
    Path("data").write_text("1")
    start_run()
    for path, source in INPUT_OF.items():
        with job(path):
            write_text(path, Path(source).read_text())


def test_a_job_cannot_write_once_a_later_run_has_started():
    with pytest.raises(InputError, match="a later run has started"), job(FIRST):
        earlier = os.environ[runs.RUN_VARIABLE]
        start_run()
        os.environ[runs.RUN_VARIABLE] = earlier
        write_text(FIRST, "late")
    assert Path(FIRST).read_text() == "1"


@pytest.mark.parametrize("changed", ["data", "code.py"])
def test_a_job_whose_input_or_code_changes_under_it_seals_nothing(changed):
    Path("code.py").write_text("1")
    code = seals.Code("digest")
    code.files = {"code.py": checksums.checksum("code.py")}
    with pytest.raises(InputError, match=f"{changed}: changed during"), job(FIRST, [code]):
        Path(changed).write_text("2")
    assert seals.read_seal(FIRST) is None


def test_a_job_refuses_a_result_that_was_edited_after_the_review():
    Path(FIRST).write_text("2")
    with pytest.raises(InputError, match="first: changed during"), job(SECOND):
        pass


def test_a_result_is_outdated_through_a_deleted_one():
    Path(FIRST).unlink()
    assert review().outdated == []
    Path("data").write_text("2")
    assert review().outdated == [SECOND]


def test_the_notes_say_what_is_replaced_and_where_the_rest_went():
    Path("data").write_text("2")
    replaced, rest = review().take_away(remade=[FIRST])
    assert replaced == "this run replaces 1 file made from other inputs, settings or code"
    assert rest.endswith(f"is now in cache/outdated/, until a run needs it again: '{SECOND}'")
    assert Path("cache/outdated/a/second").read_text() == "1" and not Path(FIRST).exists()


def test_a_result_that_the_config_names_as_an_input_stays():
    Path(FIRST).write_text("mine now")
    review(configured=[SECOND], named=[FIRST]).take_away()
    assert Path(FIRST).read_text() == "mine now" and not Path(SECOND).exists()


@pytest.mark.parametrize(
    "seal", [json.dumps({"bytes": 1, "crc32": 2212294583, "job": {}}), "{", "7"]
)
def test_a_seal_of_another_format_vouches_for_nothing_and_other_files_stay(seal):
    seals.seal_file(SECOND).write_text(seal)
    Path("results/notes.txt").write_text("mine")
    (note,) = review(configured=[FIRST]).take_away()
    assert SECOND in note and not Path(SECOND).exists() and Path("results/notes.txt").exists()
    assert [path.read_text() for path in Path("set-aside").glob("*/a/second")] == ["1"]


@pytest.mark.parametrize("path", ["folder", "folder/part"])
def test_a_file_is_read_once_until_it_is_written_again(path, write, monkeypatch):
    part, read, checksum = Path(write("folder/part", "1")), [], checksums.checksum
    monkeypatch.setattr(checksums, "checksum", lambda file: read.append(file) or checksum(file))
    later = time.time_ns() + 10**10
    monkeypatch.setattr(checksums.time, "time_ns", lambda: later)
    before, status = checksums.cached_checksum(path), part.stat()
    assert checksums.cached_checksum(path) == before and len(read) == 1
    while part.stat().st_ctime_ns == status.st_ctime_ns:
        part.write_text("2")
        os.utime(part, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert checksums.cached_checksum(path) != before


def test_a_lock_is_cleared_only_for_a_run_that_ended_on_this_host(write):
    write(".snakemake/moregin.alive", "elsewhere")
    lock = Path(write(".snakemake/locks/0.output.lock", ""))
    with pytest.raises(InputError, match="a run on elsewhere .* --unlock"):
        runs.claim_folder()
    Path(".snakemake/moregin.alive").unlink()  # The attempt above holds it until Python ends.
    write(".snakemake/moregin.alive", socket.gethostname())
    runs.claim_folder()
    assert not lock.exists()
    with pytest.raises(InputError, match="another run is working"):
        runs.claim_folder()
