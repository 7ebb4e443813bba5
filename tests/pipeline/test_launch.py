import json
import os
import signal
import subprocess
import sys

import pytest

from moregin.pipeline.launch import snakemake_command
from support.commands import moregin
from support.workflow import ROOT, TINY, read_rows


@pytest.mark.slow
def test_k_can_be_set_on_the_command_line(tmp_path, write):
    small = "{synthetic: {users: 20, items: 40, ratings: 300}}"
    write("config.yaml", f"{{run: [demo], datasets: {{demo: {small}}}, k: 7}}")
    lists = "results/demo/builtin/ItemKNN/seed42/OR.tsv"
    options = lists, "--full-output", "--cores=2", "--config", "top_n=9", "k=5"
    printed = moregin(tmp_path, "run", *options).stderr
    assert "rule rerank:" in printed and "[join demo] INFO" in printed
    assert {row["rank"] for row in read_rows(tmp_path / lists, "\t")} == set("12345")
    assert "--config: k: " in moregin(tmp_path, "run", "-n", "-Ck=0", fails=True).stderr


@pytest.mark.slow
def test_a_python_warning_of_a_users_method_is_logged_and_shown_once(tmp_path, write):
    write(
        "own.py",
        "import warnings\ndef f(candidates, data, k):\n"
        "    warnings.warn('od' + 'd')\n    return candidates\n",
    )
    settings = {name: {"use": "own.py:f"} for name in "AB"}
    write("config.yaml", json.dumps(TINY | {"rerankers": ["A", "B"], "settings": settings}))
    printed = moregin(tmp_path, "run", "--cores=2", "results/metrics.csv").stderr
    logs = [log.read_text() for log in (tmp_path / "logs").rglob("*.log")]
    assert printed.count("UserWarning: odd") == 1 < sum("UserWarning: odd" in log for log in logs)


@pytest.mark.slow
def test_ctrl_c_stops_a_run_and_its_job_without_a_traceback(tmp_path, write):
    write(
        "slow.py",
        "import os, time\ndef wait(candidates, data, k):\n"
        "    print('job', os.getpid(), flush=True)\n    time.sleep(300)\n",
    )
    own = {"rerankers": ["Wait"], "settings": {"Wait": {"use": "slow.py:wait"}}}
    write("config.yaml", json.dumps(TINY | own))
    # One core, since a job that is still starting gets Python's own traceback.
    with subprocess.Popen(
        [sys.executable, "-m", "moregin", "run", "--cores=1", "results/metrics.csv"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT / "src")},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        job = int(run.stdout.readline().split()[1])
        os.killpg(run.pid, signal.SIGINT)
        printed = run.communicate(timeout=120)[1]
    assert run.returncode == 1 and "Terminating" in printed, printed
    assert "Traceback" not in printed and "error" not in printed and len(printed.splitlines()) < 12
    with pytest.raises(ProcessLookupError):
        os.kill(job, 0)


def test_a_checkouts_config_is_not_passed_as_a_users_own(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert "--configfile" not in snakemake_command([])


@pytest.mark.parametrize(
    ("given", "passed"),
    [
        ("-C k=5 top_n=9 --resources k=5", "-C k_=5 top_n=9 --resources k=5"),
        ("--config=k=5 sweep", "--config=k_=5 sweep"),
        ("--configfile configs/songs.yaml", f"--configfile {ROOT}/configs/songs.yaml"),
    ],
)
def test_only_a_config_key_of_one_letter_is_padded(given, passed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert " ".join(snakemake_command(given.split())).endswith(f"Snakefile {passed}")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("--config k=5 sweep", "'sweep' is not KEY=VALUE"),
        ("--config split.method=random", "'split.method' is not a key"),
        ("--config =5", "'' is not a key"),
        ("--configfile none.yaml", "no such file: none.yaml"),
    ],
)
def test_a_config_that_snakemake_would_trip_on_is_refused(given, cause):
    with pytest.raises(SystemExit, match=cause):
        snakemake_command(given.split())
