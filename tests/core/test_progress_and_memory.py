import itertools
import logging
import os
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from moregin.core import memory, progress
from moregin.pipeline.job_logs import BRIEF_VARIABLE


@pytest.fixture
def ten_seconds_a_step(monkeypatch):
    clock = SimpleNamespace(monotonic=itertools.count(0, 10).__next__)
    monkeypatch.setattr(progress, "time", clock)


def test_a_long_loop_tells_what_is_done_and_left(ten_seconds_a_step, caplog):
    with caplog.at_level(logging.INFO):
        assert list(progress.with_progress("abcdef", 6, "Training")) == list("abcdef")
    assert caplog.messages == [
        "Training: 33% done, about 0:00:40 left",
        "Training: 67% done, about 0:00:20 left",
    ]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_program_without_logging_shows_it_on_a_terminal_alone(
    is_terminal, ten_seconds_a_step, monkeypatch, capsys
):
    monkeypatch.setattr(progress.log, "propagate", False)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    list(progress.with_progress("abc", 3, "Scoring"))
    assert ("Scoring: 67% done" in capsys.readouterr().err) == is_terminal


@pytest.mark.skipif(sys.platform != "linux", reason="control groups are Linux's")
@pytest.mark.parametrize(
    ("line", "file"),
    [
        ("0::/job/step", "job/memory.max"),
        ("4:memory:/job/step", "memory/job/memory.limit_in_bytes"),
    ],
)
def test_room_is_bounded_by_an_enclosing_control_group(line, file, write, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "GROUPS", tmp_path)
    monkeypatch.setattr(memory, "OWN_GROUPS", tmp_path / "own")
    write("own", f"3:cpu:/other\n{line}\n")
    write("job/step/memory.max", "max\n")
    write(file, f"{psutil.Process().memory_info().rss + 10**8}\n")
    assert memory.room() == pytest.approx(10**8, rel=0.1)


def test_a_job_shows_progress_even_where_warnings_are_held_back(tmp_path):
    script = """
from types import SimpleNamespace
from moregin.core import errors, progress
from moregin.pipeline.job import job, log
progress.QUIET_SECONDS = 0
with job(SimpleNamespace(rule="sweep", wildcards=["big"], log=["job.log"], params={})):
    log.info("only for the log")
    with errors.without_warnings():
        log.warning("held back")
        list(progress.with_progress("ab", 2, "Searching"))
"""
    environment = os.environ | {BRIEF_VARIABLE: "1"}
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.stderr == "[sweep big] INFO: Searching: 50% done, about 0:00:00 left\n"
