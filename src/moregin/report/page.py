"""The report: one HTML file that needs nothing else."""

import base64
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from moregin.metrics.significance import LEVEL
from moregin.report import names, paper
from moregin.report.claims import verdicts
from moregin.report.results import Results


def render(
    studies: Sequence[Results],
    descriptions: Sequence[Mapping[str, Any]],
    figures: Sequence[str],
    tests: Sequence[Mapping[str, Any]],
    provenance: Mapping[str, Any],
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    datasets = [
        {
            "results": results,
            "about": about,
            "verdicts": verdicts(results),
            "tally": _tally(results),
            "notes": _notes(results),
            "tests": [test for test in tests if test["dataset"] == results.name],
            "figures": {
                path.stem: base64.b64encode(path.read_bytes()).decode()
                for path in map(Path, figures)
                if path.parent.name == results.name
            },
        }
        for results, about in zip(studies, descriptions, strict=True)
    ]
    config = json.dumps(provenance["config"], indent=2, ensure_ascii=False)
    return environment.get_template("report.html").render(
        datasets=datasets,
        provenance=provenance,
        config=config,
        names=names,
        paper=paper,
        level=LEVEL,
    )


def _tally(results: Results) -> Counter[str]:
    compared = (
        paper.compare(results, row, reranker, metric)
        for row in results.runs
        for reranker in results.rerankers
        for metric in names.TABLES
    )
    return Counter(cell.verdict for cell in compared if cell)


def _notes(results: Results) -> list[tuple[str, str]]:
    """Each model's warnings. Of those that differ only by seed, the first stands for all."""
    notes: dict[tuple[str, str], tuple[str, str]] = {}
    for row, runs in results.runs.items():
        for run in runs:
            by_source = {"": run["notes"]} | {
                f", {name}": own["notes"] for name, own in run["rerankers"].items()
            }
            for source, messages in by_source.items():
                for message in messages:
                    kind = "".join(filter(str.isalpha, message))
                    seed = (
                        f", seed {run['seed']}"
                        if len(runs) > 1 and run["training"].get("seed")
                        else ""
                    )
                    label = results.label(row) + source
                    notes.setdefault((label, kind), (label + seed, message))
    return list(notes.values())
