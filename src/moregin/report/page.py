"""The report: one HTML file that needs nothing else and runs no script."""

import itertools
import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from moregin.metrics.significance import LEVEL
from moregin.report import downloads, evidence, names, page_tables, wording
from moregin.report.choice import NOTABLE, Choice, Tests
from moregin.report.page_tables import Cell, Table
from moregin.report.results import Results, Row
from moregin.report.text_tables import TextTable
from moregin.report.user_groups import UserGroups
from moregin.report.wording import Finding

TEMPLATE = Path(__file__).with_name("templates") / "report.html"


class Figure(NamedTuple):
    """A figure as the page shows it. Its image is a data URL."""

    caption: str
    image: str
    downloads: list[downloads.Download]


@dataclass(frozen=True)
class Section:
    """What the page shows of one experiment.

    Attributes:
        files: Its figures, in every format.
        has_curves: Its trade-off figures show some re-ranker at several settings.
    """

    results: Results
    description: Mapping[str, Any]
    tests: Sequence[Mapping[str, Any]]
    files: Sequence[Path]
    has_curves: bool = False

    @cached_property
    def keyed_tests(self) -> Tests:
        """The paired tests, by row, the two re-rankers and the metric."""
        keyed = {}
        for test in self.tests:
            row = Row(test["engine"], test["model"])
            keyed[row, test["reranker"], test["against"], test["metric"]] = test
        return keyed

    def choice(self, *rows: Row) -> Choice:
        """Compare the re-rankers on these rows, or else on all whose accuracy counts."""
        return Choice(self.results, rows or self.results.counted_rows, self.keyed_tests)

    def figures(self, more_captions: Mapping[str, str]) -> list[Figure]:
        """Return the figures that could be drawn, those of the results first."""
        figures = []
        for name in sorted(
            self.results.figures,
            key=lambda figure: (figure not in names.TRADE_OFFS, figure in names.OF_THE_DATA),
        ):
            if not names.lacking_columns(name, self.description):
                paths = [path for path in self.files if path.stem == name]
                # The image is the SVG file, so a link to that would hold it a second time.
                image, *files = downloads.of_files(f"{self.results.name}-{name}", paths)
                figures.append(Figure(self._caption(name, more_captions), image.address, files))
        return figures

    def _caption(self, name: str, more_captions: Mapping[str, str]) -> str:
        results = self.results
        bars = " A line spans one standard deviation each way." if len(results.seeds) > 1 else ""
        captions = {**names.CAPTIONS, **more_captions}
        for figure, (_, upright) in results.trade_offs.items():
            about = results.about(upright)
            axis = names.ACCURACY if about["aspect"] == names.ACCURACY else about["label"]
            captions[figure] = captions[figure].format(primary=wording.capitalized(axis))
        for metric in results.metrics:
            caption = f"{results.table_title(metric)}. Each panel has its own scale.{bars}"
            captions[names.metric_figure(metric)] = caption
        parts = [captions[name]]
        if name in names.TRADE_OFFS and self.has_curves:
            parts.append("Small dots are a re-ranker at other settings.")
        for role, most in names.MOST_DRAWN.get(name, {}).items():
            if (count := len(self.description[role])) > most:
                parts.append(f"The {most} largest of {count} {role} are drawn.")
        if name in names.OF_THE_DATA:
            return " ".join([*parts, f"The data is {results.subject}."])
        seeds = results.seeds[:1] if name in names.TRADE_OFFS else results.seeds
        return " ".join([*parts, results.lists_note(seeds)])

    def data_warnings(self) -> list[Finding]:
        """Return the warnings from reading the data."""
        return [Finding("The data:", note) for note in self.description["notes"]]

    def warnings(self, rows: Collection[Row] = (), sources: Collection[str] = ()) -> list[Finding]:
        """Return the warnings of all rows or some, and of all sources or some re-rankers.

        Of those that differ from model to model only in their numbers, the first is given in full.
        """
        alike: dict[tuple[str, str, int], dict[str, str]] = {}
        for row in rows or self.results.rows:
            for run in self.results.details[row]:
                by_source = {"": run} | run["rerankers"]
                for source in (name for name in by_source if not sources or name in sources):
                    seen = Counter[str]()
                    for message in dict.fromkeys(by_source[source]["notes"]):
                        seen[words := "".join(filter(str.isalpha, message))] += 1
                        kind = source, words, seen[words]
                        alike.setdefault(kind, {}).setdefault(self.results.label(row), message)
        findings = []
        for (source, *_), by_model in alike.items():
            message = next(iter(by_model.values()))
            models = wording.listed(model for model, text in by_model.items() if text == message)
            if others := [model for model, text in by_model.items() if text != message]:
                message = (
                    f"{message.rstrip('.')}. The same warning, with other numbers, was given for "
                    f"{wording.listed(others)}."
                )
            findings.append(Finding(f"{source} on {models}:" if source else f"{models}:", message))
        return findings


def render(
    sections: Sequence[Section],
    provenance: Mapping[str, Any],
    tables: Sequence[Path],
    template: Path = TEMPLATE,
    **variables: Any,
) -> str:
    """Render the page, which offers the files of a paper's `tables`.

    Another `template` may extend ours, and be given more variables.
    """
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, TEMPLATE.parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"wording": wording, "table_numbers": itertools.count(1)}
    return environment.get_template(template.name).render(
        {"more_captions": {}, **variables},
        sections=sections,
        provenance=provenance,
        stages=_stages(provenance["stages"]),
        config=json.dumps(provenance["config"], indent=2, ensure_ascii=False),
        for_a_paper=_offered(tables),
        evidence=evidence,
        UserGroups=UserGroups,
        from_text=page_tables.from_text,
        level=LEVEL,
        notable=NOTABLE,
    )


def _offered(tables: Sequence[Path]) -> dict[str, list[downloads.Download]]:
    by_name: dict[str, list[Path]] = {}
    for path in tables:
        of_dataset = path.parent.name == "combined"
        by_name.setdefault(f"{path.stem}-combined" if of_dataset else path.stem, []).append(path)
    return {name: downloads.of_files(name, paths) for name, paths in by_name.items()}


def _stages(stages: Mapping[str, Mapping[str, float]]) -> Table:
    note = "Times are summed over jobs. CPU time includes starting Python; wall time does not."
    header = ["Stage", "Jobs", "Wall s", "CPU s", "Peak MB"]
    rows = [[rule, *map(str, stage.values())] for rule, stage in stages.items()]
    title, cells = "Time and memory of each stage", [list(map(Cell, row)) for row in rows]
    files = downloads.of_table("stages", TextTable(title, note, header, rows))
    return Table(title, note, header, cells, downloads=files)
