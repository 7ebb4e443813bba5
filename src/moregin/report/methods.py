"""A paper's tables on the methods themselves: their settings, and their time and memory."""

import json
import re
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from moregin.report.results import Results, Row
from moregin.report.side_by_side import Entry, Line, Part, SideBySide
from moregin.report.wording import counted, listed

Values = Mapping[str, Any]
# By dataset, `models` or `rerankers`, the method's name and the setting: the values to try.
Options = Mapping[str, Mapping[str, Mapping[str, Mapping[str, Sequence[Any]]]]]
USAGE = {"cpu_s": "CPU (s)", "wall_s": "Wall (s)", "peak_mb": "Memory (MiB)"}
COMPILED_MARK = "*"
KEYS = ("engine", "model", "reranker")


def settings_table(experiments: Sequence[Results], options: Options) -> SideBySide:
    """Return each setting that a method ran with, beside the values that it was chosen from."""
    parts = [_settings(results.tabled(), options[results.name]) for results in experiments]
    keys = ["Model", "Re-ranker", "Setting", "Chosen from"]
    return SideBySide("Settings", keys, parts, [*KEYS, "setting", "chosen_from", "value"])


def usage_table(experiments: Sequence[Results], jobs: Sequence[Values]) -> SideBySide:
    """Return each method's time and memory. A job has its dataset, `KEYS`, and what it used."""
    parts = [
        _usage(results.tabled(), [job for job in jobs if job["dataset"] == results.name])
        for results in experiments
    ]
    legend = (
        "Training: fitting the model at its chosen settings, and scoring each user's candidates. "
        "A re-ranker: making and checking all users' lists. CPU: summed over threads. Wall: on the "
        "clock, which other jobs may slow. Neither counts tuning, reading or writing files, or "
        "compiling moregin's loops. Memory: the peak of the job's process, with Python and the data."
    )
    if any(line[0] == "elliot" for part in parts for line in part.lines):
        legend += " A training by Elliot counts its whole process, with its start and its files."
    if any(entry.marks for part in parts for line in part.lines.values() for entry in line):
        legend += f" {COMPILED_MARK} With the memory for compiling, which only a first run needs."
    columns = [*KEYS, "seed", *USAGE, "threads", "compiled", "processor"]
    return SideBySide(
        "Time and memory", ["Model", "Step"], parts, columns, legend=legend, no_reranker="Training"
    )


def _settings(results: Results, options: Mapping[str, Any]) -> Part:
    lines, records = {}, []
    for method, tried, chosen in _methods(results, options):
        for setting, values in tried.items():
            grid = ", ".join(map(_text, values)) if len(values) > 1 else ""
            value = _text(chosen.get(setting, values[0]) if grid else values[0])
            lines[*method, setting, grid] = [Entry(value)]
            about = {"setting": setting, "chosen_from": grid, "value": value}
            records.append(dict(zip(KEYS, method, strict=True)) | about)
    sentences = [] if results.tuned else ["No setting was searched in this run."]
    if any(record["chosen_from"] and not record["reranker"] for record in records):
        best = results.in_words(results.accuracy)
        sentences.append(f"Models are tuned for the best {best} on the validation split.")
    by_rule: dict[str, dict[str, None]] = {}
    for row, name in results.lines:
        if tuning := results.outcomes(row, name)[0]["facts"].get("tuning"):
            by_rule.setdefault(results.in_words(tuning["rule"]), {})[name] = None
    sentences += [
        f"{listed(names)} {'are' if len(names) > 1 else 'is'} tuned on each model for {rule}."
        for rule, names in by_rule.items()
    ]
    sentences += results.unmet_rules(results.rows)
    if any(re.fullmatch(r"[\d.]+x", record["value"]) for record in records):
        sentences.append("A value that ends in x is a multiple of a scale from the data.")
    return Part(results, ["Value"], lines, sentences, records)


def _methods(results: Results, options: Mapping[str, Any]) -> Iterator[tuple[Line, Values, Values]]:
    """Yield each method, its options and its choice. An untuned re-ranker comes once, for any model."""
    for row in results.rows:
        training = results.details[row][0]["training"]
        yield (*row, ""), options["models"].get(row.model, {}), training.get("settings", {})
    for name in results.rerankers:
        tried = options["rerankers"].get(name, {})
        searched = {key: values for key, values in tried.items() if len(values) > 1}
        for row in results.rows if searched else ():
            tuning = results.outcomes(row, name)[0]["facts"]["tuning"]
            yield (*row, name), searched, tuning["settings"]
        yield ("", "", name), {key: tried[key] for key in tried if key not in searched}, {}


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _usage(results: Results, jobs: Sequence[Values]) -> Part:
    shown = {*results.lines, *((row, "") for row in results.rows)}
    by_line: dict[Line, list[Values]] = {}
    for job in jobs:
        if (Row(job["engine"], job["model"]), job["reranker"]) in shown:
            by_line.setdefault(tuple(job[key] for key in KEYS), []).append(job)
    lines = {}
    for line, runs in by_line.items():
        times = (statistics.fmean(run[key] for run in runs) for key in ("cpu_s", "wall_s"))
        most = max(runs, key=lambda run: run["peak_mb"])
        memory = Entry(f"{most['peak_mb']:,}", marks=COMPILED_MARK if most.get("compiled") else "")
        lines[line] = [*(Entry(f"{time:,.2f}") for time in times), memory]
    records = [job for runs in by_line.values() for job in runs]
    sentences = [results.data and f"The data is {results.data}.", results.lists_sentence("")]
    sentences.append(f"A user has up to {counted(results.top_n, 'candidate')}.")
    if len(results.seeds) > 1:
        sentences.append("A time is the mean over seeds, and the memory is the most.")
    if processors := sorted({job["processor"] for job in records if "processor" in job}):
        threads = counted(max(job.get("threads", 1) for job in records), "thread")
        sentences.append(f"Each job ran once, with at most {threads}, on {'; '.join(processors)}.")
    return Part(results, list(USAGE.values()), lines, sentences, records)
