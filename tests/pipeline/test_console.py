"""The brief console, on events like Snakemake's. test_launch.py runs it under the real one."""

import logging

import pytest

from moregin.pipeline.console import BriefConsole
from moregin.pipeline.job_logs import BRIEF_VARIABLE


@pytest.fixture
def send(monkeypatch):
    monkeypatch.setenv(BRIEF_VARIABLE, "")  # The console sets it for the jobs.
    console = BriefConsole()

    def send(event=None, msg="", levelno=logging.INFO, **fields):
        return console.filter(
            logging.makeLogRecord({"event": event, "msg": msg, "levelno": levelno, **fields})
        )

    send("workflow_started")
    return send


@pytest.fixture
def job(send, write):
    def job(model, seed, text, fails=False, **more):
        number, log = hash((model, seed)), [write(f"{model}{seed}.log", text)]
        about = {"jobid": number, "rule_name": "train", "log": log}
        send("job_info", wildcards={"model": model, "seed": seed} | more, **about)
        if fails:
            assert not send(
                "error",
                "Command x died with 9.\n  File y",
                logging.ERROR,
                exception="RuleException",
            )
            send("job_error", rule_msg=None, **about)
        else:
            send("job_finished", job_id=number)
        return log[0]

    return job


def test_a_warning_is_shown_once_and_another_models_numbers_are_not_hidden(job, capsys):
    job("A", "1", "INFO: fine\nWARNING: 4 ties\nWARNING: 9 ties\nWARNING: odd\n\x1b[2J file\n")
    job("A", "2", "WARNING: 1,500 ties\nWARNING: diverged\n")
    job("B", "1", "WARNING: 4 ties\nWARNING: 7 ties\n")
    assert capsys.readouterr().err.splitlines() == [
        "warning: [train A 1] 4 ties",
        "warning: [train A 1] 9 ties",
        "warning: [train A 1] odd",
        "\\x1b[2J file",
        "warning: [train A 2] diverged",
        "warning: [train B 1] 7 ties",
    ]


def test_a_rerankers_warning_stands_for_all_models_and_the_rest_are_counted(job, send, capsys):
    job("A", "1", "WARNING: short by 0.1 in all: X\n", reranker="PF")
    job("B", "1", "WARNING: short by 0.25 in all: Y\n", reranker="PF")
    job("C", "1", "WARNING: short by 0.5\n", reranker="CL")
    job("d/sensitivity/top_100", "1", "WARNING: odd\n")
    send("progress", done=3, total=3)
    first, second, _, rest = capsys.readouterr().err.splitlines()
    assert first.endswith("0.1 in all: X") and second.endswith("CL] short by 0.5")
    assert "2 more, in logs/" in rest


def test_progress_takes_ten_lines_however_many_the_jobs(send, capsys):
    for done in range(1, 1235):
        send("progress", done=done, total=1234)
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == 10 and "1,234 of 1,234" in lines[-1]


def test_a_failure_shows_its_cause_and_its_log(job, capsys):
    logs = [job(model, "1", "INFO: fine\nERROR: bad\n  line 2\n", fails=True) for model in "AB"]
    logs.append(job("C", "1", "last words\n", fails=True))
    assert capsys.readouterr().err == (
        f"moregin: error: [train A 1] bad\n  line 2\n  Its log: {logs[0]}\n"
        f"moregin: error: [train B 1] as above\n  Its log: {logs[1]}\n"
        f"moregin: error: [train C 1] the job died with 9.\nlast words\n  Its log: {logs[2]}\n"
    )


def test_of_a_failed_group_only_the_job_at_fault_is_named(send, write, capsys):
    send("group_error", "Error in group lists", logging.ERROR, aux_logs=["slurm.log"])
    for number, text in enumerate(["INFO: fine\n", "ERROR: bad\n"]):
        log = write(f"{number}.log", text)
        send("job_error", jobid=number, rule_name="rerank", log=[log], indent=True)
    assert capsys.readouterr().err == (
        "moregin: error: [cluster] Error in group lists\n  Its log: slurm.log\n"
        f"moregin: error: [rerank] bad\n  Its log: {log}\n"
    )


def test_snakemakes_own_warnings_and_errors_pass(send):
    assert send("error", "Missing input", logging.ERROR, exception="MissingInputException")
    assert send(msg="A warning", levelno=logging.WARNING)
    assert not send(msg="Select jobs to execute...")
