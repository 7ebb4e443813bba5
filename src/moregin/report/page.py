"""This module renders the report, one HTML file that needs nothing else."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from moregin.metrics.significance import LEVEL
from moregin.report.names import CAPTIONS, lacking_columns, metric_figure
from moregin.report.results import Results
from moregin.report.user_groups import UserGroups

TEMPLATE = Path(__file__).with_name("templates") / "report.html"
FACTS_ON_AIMS = ("shortfall", "calibration_shortfall", "misses", "ignored")


@dataclass(frozen=True)
class Section:
    """This is what the page shows of one experiment."""

    results: Results
    description: Mapping[str, Any]
    tests: Sequence[Mapping[str, Any]]
    figure_files: Sequence[Path]

    def figures(self, more_captions: Mapping[str, str]) -> list[tuple[str, str]]:
        """Return each figure's caption, and its SVG in Base64."""
        titles = {
            metric_figure(name): f"{self.results.table_title(name)}."
            for name in self.results.metrics
        }
        captions = {**titles, **CAPTIONS, **more_captions}
        return [
            (captions[path.stem], base64.b64encode(path.read_bytes()).decode())
            for path in self.figure_files
            if not lacking_columns(path.stem, self.description)
        ]

    def tests_of(self, metric: str) -> dict[tuple[str, ...], Mapping[str, Any]]:
        """Return a metric's tests by engine, model and the two re-rankers."""
        keys = ("engine", "model", "reranker", "against")
        own = (test for test in self.tests if test["metric"] == metric)
        return {tuple(test[key] for key in keys): test for test in own}

    def facts_of(self, reranker: str) -> dict[str, list[str]]:
        """Return the numbers that a re-ranker reports at the first seed, with a cell for each row."""
        reported = [self.results.outcomes(row, reranker)[0]["facts"] for row in self.results.rows]
        return {
            name: ["none" if own.get(name) is None else f"{own[name]:.6g}" for own in reported]
            for name in reported[0]
            if name not in FACTS_ON_AIMS
            and all(isinstance(own.get(name), int | float | None) for own in reported)
        }

    def aims(self) -> list[tuple[str, str, dict[str, Any]]]:
        """Return each re-ranker and row, with what the recount of its aims found at the first seed."""
        results = self.results
        reported = (
            (reranker, results.label(row), results.outcomes(row, reranker)[0]["facts"])
            for reranker in results.rerankers
            for row in results.rows
        )
        return [
            (reranker, label, {name: facts.get(name) for name in FACTS_ON_AIMS})
            for reranker, label, facts in reported
            if facts.keys() & FACTS_ON_AIMS
        ]

    @property
    def user_groups(self) -> UserGroups:
        """These are the results for each group of users."""
        return UserGroups(self.results)

    def notes(self) -> list[tuple[str, str]]:
        """Return each row's warnings. Of those that differ only by seed, the first stands for all."""
        notes: dict[tuple[str, str], tuple[str, str]] = {}
        for row, runs in self.results.details.items():
            for run in runs:
                by_source = {"": run["notes"]} | {
                    f", {name}": own["notes"] for name, own in run["rerankers"].items()
                }
                several = len(runs) > 1 and run["training"].get("seed")
                for source, messages in by_source.items():
                    label = self.results.label(row) + source
                    shown = f"{label}, seed {run['seed']}" if several else label
                    for message in messages:
                        kind = "".join(filter(str.isalpha, message))
                        notes.setdefault((label, kind), (shown, message))
        return list(notes.values())


def render(
    sections: Sequence[Section],
    provenance: Mapping[str, Any],
    template: Path = TEMPLATE,
    **variables: Any,
) -> str:
    """Render the page. Another `template` may extend ours, and be given more variables."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, TEMPLATE.parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    config = json.dumps(provenance["config"], indent=2, ensure_ascii=False)
    return environment.get_template(template.name).render(
        {"more_captions": {}, **variables},
        sections=sections,
        provenance=provenance,
        config=config,
        level=LEVEL,
    )
