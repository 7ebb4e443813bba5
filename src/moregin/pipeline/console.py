"""Snakemake's log events, condensed into a few lines: progress, warnings and failures."""

import logging
import os
import re
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from moregin.pipeline import job_logs
from moregin.pipeline.job_logs import BRIEF_VARIABLE

PROGRESS_LINES, QUIET_SECONDS, LAST_LINES = 10, 60, 10
# Of Snakemake's plain remarks only these are shown. All are in its own log.
REMARKS = ("Terminating", "Will exit", "Trying to restart")
# These follow any failure, and add nothing to it.
ECHOES = ("Exiting because a job", "At least one job did not", "Cannot restore")
VARIANT = "/sensitivity/"  # A variant's warnings must not stand in for its dataset's.


class Job(NamedTuple):
    """`task` is the job's name without its seed, and for a re-ranker without its model too."""

    name: str
    task: str
    logs: list[str]


class BriefConsole:
    """Prints its own lines in place of most of Snakemake's, from events and from jobs' logs.

    Attributes:
        summary: The workflow sets this to the function that gives a run's last lines.
    """

    summary: Callable[[], str] = staticmethod(str)

    def __init__(self) -> None:
        os.environ[BRIEF_VARIABLE] = "1"
        self._is_running = False  # Commands such as --summary and --report run no jobs.
        self._jobs: dict[int, Job] = {}
        self._first_to_warn: dict[tuple[str, str], Job] = {}
        self._remarks: tuple[str, ...] = REMARKS
        self._said: set[object] = set()
        self._repeats = 0
        self._last_job, self._exception, self._interrupted = "", "", False
        self._started = self._last_progress = time.monotonic()

    def filter(self, record: logging.LogRecord) -> bool:
        """Tell whether Snakemake should still print a record itself."""
        fields = vars(record)
        if not self._is_running:
            self._is_running = fields.get("event") == "workflow_started"
            return not self._is_running
        match fields.get("event"):
            case "run_info" if "stats" in fields:
                self._announce(fields["stats"])
            case "job_info":
                self._jobs[fields["jobid"]] = _job(fields)
            case "job_finished" if job := self._jobs.get(fields["job_id"]):
                self._last_job = job.name
                self._warn(job)
            case "progress":
                self._progress(fields["done"], fields["total"])
            case "job_error":
                self._job_failed(fields)
            case "group_error":
                self._fail("cluster", [record.getMessage()], fields["aux_logs"])
            case "error" if fields.get("exception") == "RuleException":
                self._exception = record.getMessage()  # Its job's error comes next.
            case None if record.getMessage().startswith("Nothing to be done"):
                say(f"{record.getMessage()}\n{self.summary()}")
            case "error" | None:
                text = record.getMessage()
                self._interrupted |= text.startswith("Terminating")
                grave = record.levelno >= logging.WARNING and not any(map(text.count, ECHOES))
                return grave or text.startswith(self._remarks)
        return False

    def _announce(self, counts: Mapping[str, int]) -> None:
        rules = ", ".join(f"{rule} {n:,}" for rule, n in counts.items() if rule != "total")
        say(f"Jobs to run: {rules}")

    def _progress(self, done: int, total: int) -> None:
        now = time.monotonic()
        step = done * PROGRESS_LINES // total
        if (step and self._is_new(step)) or now - self._last_progress > QUIET_SECONDS:
            self._last_progress = now
            minutes, seconds = divmod(round(now - self._started), 60)
            say(f"{minutes:3}:{seconds:02}  {done:,} of {total:,} jobs done: {self._last_job}")
        if done == total and self._repeats:
            say(f"Warnings for other models, seeds or variants: {self._repeats:,} more, in logs/")
        if done == total and (summary := self.summary()):
            say(summary)

    def _warn(self, job: Job) -> None:
        """Show a job's warnings, but none twice, nor one that its task gave with other amounts."""
        for log in job.logs:
            for text in job_logs.messages(log, "WARNING"):
                kind = job.task, re.sub(r"\d[\d.,e-]*| in all\b.*", "", text)
                if VARIANT in job.name or self._first_to_warn.setdefault(kind, job) != job:
                    self._repeats += 1
                elif self._is_new(text):
                    say(f"warning: [{job.name}] {text}")

    def _job_failed(self, fields: Mapping[str, Any]) -> None:
        logs, exception, self._exception = fields["log"], self._exception, ""
        job = self._jobs.get(fields["jobid"]) or Job(fields["rule_name"], "", logs)
        self._warn(job)
        causes = [text for log in logs for text in job_logs.messages(log, "ERROR")]
        if causes:
            self._fail(job.name, causes, logs)
        # Snakemake reports every job of a failed group, indented, even one that did well.
        elif not fields.get("indent"):
            # The job was killed, or is another program's.
            end = job_logs.read_log(logs[0]).splitlines()[-LAST_LINES:] if logs else []
            self._fail(job.name, [_how_it_ended(exception), fields["rule_msg"], *end], logs)

    def _fail(self, name: str, causes: Sequence[str], logs: Sequence[str]) -> None:
        if self._interrupted:
            return
        self._remarks = (*REMARKS, "Complete log")
        cause = "\n".join(filter(None, causes))
        say(f"moregin: error: [{name}] {cause if self._is_new(cause) else 'as above'}")
        for log in logs:
            say(f"  Its log: {log}")

    def _is_new(self, what: object) -> bool:
        new = what not in self._said
        self._said.add(what)
        return new


def say(text: str) -> None:
    """Print to the console, where a control character in a user's text must not act."""
    shown = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)
    print(shown, file=sys.stderr, flush=True)


def _how_it_ended(exception: str) -> str:
    """Leave out the command and the traceback, which are the workflow's own."""
    ending = re.search("(died with|returned non-zero).*", exception)
    memory = " The system does that when memory runs out." if "SIGKILL" in exception else ""
    return f"the job {ending[0]}{memory}" if ending else exception


def _job(fields: Mapping[str, Any]) -> Job:
    rule, wildcards = fields["rule_name"], fields["wildcards"]
    varying = ("seed", "fit", "engine", "model") if "reranker" in wildcards else ("seed", "fit")
    task = [value for key, value in wildcards.items() if key not in varying]
    return Job(" ".join([rule, *wildcards.values()]), " ".join([rule, *task]), fields["log"])
