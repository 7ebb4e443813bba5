"""Seals and staging folders, on a workflow of two jobs that copy a file."""

import json
import os
import time
from pathlib import Path

import pytest

from moregin.core.errors import InputError
from moregin.files import checksums
from moregin.files.atomic import write_text
from moregin.pipeline import runs
from moregin.pipeline.seals import Recipe, read_seal

FIRST = Recipe("copy", {}, ["data"], ["results/a/first"])
SECOND = Recipe("copy", {}, ["results/a/first"], ["results/a/second"])
FIRST_FILE, SECOND_FILE = (Path(recipe.outputs[0]) for recipe in (FIRST, SECOND))


def copy(recipe):
    with recipe.sealing({}):
        write_text(recipe.outputs[0], Path(recipe.inputs[0]).read_text())


def set_aside():
    return {path.name: path.read_text() for path in Path("set-aside").glob("*/a/*")}


@pytest.fixture(autouse=True)
def finished(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(runs.RUN_VARIABLE, "")
    Path("data").write_text("1")
    runs.name_run()
    copy(FIRST), copy(SECOND)


def test_a_seal_holds_for_one_fingerprint_one_set_of_inputs_and_one_content():
    assert FIRST.is_sealed() and SECOND.is_sealed()
    assert not Recipe("other", {}, FIRST.inputs, FIRST.outputs).is_sealed()
    assert not Recipe("copy", {}, [], FIRST.outputs).is_sealed()
    Path("data").write_text("2")
    assert not FIRST.is_sealed() and SECOND.is_sealed()
    copy(FIRST)
    assert FIRST.is_sealed() and not SECOND.is_sealed()
    assert not set_aside()


def test_a_deleted_result_counts_as_it_was_sealed():
    FIRST_FILE.unlink()
    assert FIRST.is_sealed() and SECOND.is_sealed()
    Path("data").write_text("2")
    assert not FIRST.is_sealed()


def test_a_job_cannot_write_once_a_later_run_has_started():
    with pytest.raises(InputError, match="a later run has started"), FIRST.sealing({}):
        earlier = os.environ[runs.RUN_VARIABLE]
        runs.name_run(), runs.end_earlier_runs()
        os.environ[runs.RUN_VARIABLE] = earlier
        write_text(FIRST_FILE, "late")
    assert FIRST_FILE.read_text() == "1"


def test_a_run_is_the_latest_even_if_the_clock_was_set_back(monkeypatch):
    monkeypatch.setattr(runs.time, "time_ns", lambda: 5)
    runs.name_run()
    copy(FIRST)
    assert os.listdir(runs.STAGING) == [runs.staging_folder().name]


@pytest.mark.parametrize("changed", ["data", "code.py"])
def test_a_job_whose_input_or_code_changes_under_it_seals_nothing(changed):
    Path("code.py").write_text("1")
    code = {"code.py": checksums.checksum("code.py")}
    with pytest.raises(InputError, match=f"{changed}: changed during"), FIRST.sealing(code):
        Path(changed).write_text("2")
        write_text(FIRST_FILE, "2")
    assert not FIRST.is_sealed()


def test_an_edit_is_set_aside_before_it_is_replaced():
    FIRST_FILE.write_text("mine")
    assert not FIRST.is_sealed() and not set_aside()
    copy(FIRST)
    assert set_aside() == {"first": "mine"} and FIRST_FILE.read_text() == "1"


@pytest.mark.parametrize("damage", ["{", "7", {"format": 2}, {"format": 4}, {"more": 1}])
def test_a_seal_of_another_format_vouches_for_nothing(damage):
    seal = Path("results/.seals/a/second.seal")
    record = json.loads(seal.read_text())
    seal.write_text(damage if isinstance(damage, str) else json.dumps(record | damage))
    assert read_seal(str(SECOND_FILE)) is None and not SECOND.is_sealed()
    copy(SECOND)
    assert set_aside() == {"second": "1"}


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
