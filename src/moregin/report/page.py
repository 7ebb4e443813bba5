"""The report: one HTML file that needs nothing else and runs no script."""

import html
import itertools
import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from moregin.report import aim_tables, aims, downloads, evidence, names, page_tables, wording
from moregin.report.aims import Aim
from moregin.report.choice import Choice, Tests
from moregin.report.combined import results_table
from moregin.report.methods import settings_table
from moregin.report.notes import Note, ranked_notes
from moregin.report.page_tables import Cell, Table
from moregin.report.results import Results, Row
from moregin.report.text_tables import TextTable
from moregin.report.user_groups import UserGroups

# The first warnings stand open, but none of less effect than this.
OPEN_NOTES, LEAST_EFFECT = 4, 0.02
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
        options: The values that its methods' settings were chosen from.
    """

    results: Results
    description: Mapping[str, Any]
    tests: Sequence[Mapping[str, Any]]
    files: Sequence[Path]
    options: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def aims(self) -> list[Aim]:
        """Its aims, the most important first."""
        return aims.aims_in(self.results, self.description)

    @property
    def calibration(self) -> str:
        """What calibration asks, in words."""
        return aims.calibration_statement(self.description)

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

    def aims_table(self, *rows: Row) -> Table:
        """Say which re-ranker meets which aim, on these rows or else on all, and at what cost."""
        return aim_tables.aims_table(self.aims, rows or self.results.rows, self.choice(*rows))

    def results_table(self, files: Sequence[downloads.Download]) -> Table:
        """Show the table of results for a paper, which these files hold."""
        return page_tables.from_text(results_table([self.results], self.tests).text_table(), files)

    def settings_table(self) -> Table:
        """Show the settings of all methods, also those that a paper's table leaves out."""
        results = replace(self.results, layout={})
        table = settings_table([results], {results.name: self.options}).text_table()
        return page_tables.from_text(table, downloads.of_table(f"{results.name}-settings", table))

    def notes(self, rerankers: Collection[str] = ()) -> list[Note]:
        """Return all warnings or those of some re-rankers, the one of most effect first."""
        return ranked_notes(self.results, self.description["notes"], rerankers)

    def figure_names(self) -> list[str]:
        """Name the figures that could be drawn, but for the aims', those of the results first."""
        return sorted(
            (
                name
                for name in self.results.figures
                if not (names.is_of_an_aim(name) or names.lacking_columns(name, self.description))
            ),
            key=lambda name: (name not in names.TRADE_OFFS, name in names.OF_THE_DATA),
        )

    def figure(self, name: str, more_captions: Mapping[str, str]) -> Figure:
        """Return a figure with its caption and its files."""
        paths = [path for path in self.files if path.stem == name]
        files = downloads.of_files(f"{self.results.name}-{name}", paths)
        return Figure(self._caption(name, more_captions), files[0].address, files)

    def _caption(self, name: str, more_captions: Mapping[str, str]) -> str:
        results = self.results
        captions = {**names.CAPTIONS, **more_captions}
        for figure, (_, upright) in results.trade_offs.items():
            about = results.about(upright)
            axis = names.ACCURACY if about["aspect"] == names.ACCURACY else about["label"]
            captions[figure] = captions[figure].format(primary=wording.capitalized(axis))
        for metric in results.metrics:
            caption = f"{results.table_title(metric)}. Each panel has its own scale."
            captions[names.metric_figure(metric)] = caption
        for aim in self.aims:
            captions[names.aim_figure(aim.number)] = names.AIM_CAPTION.format(aim=aim)
        if name in names.OF_THE_DATA:
            return " ".join([captions[name], f"The data is {results.subject}."])
        seeds = results.seeds[:1] if name in names.TRADE_OFFS else results.seeds
        gains = results.gains if name.startswith(("trade_off", "metric_")) else ""
        return " ".join(
            [captions[name], results.lists_sentence(results.subject, seeds), gains]
        ).strip()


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
    environment.filters["with_code"] = _with_code
    environment.globals |= {"wording": wording, "table_numbers": itertools.count(1)}
    environment.globals |= {"open_notes": OPEN_NOTES, "least_effect": LEAST_EFFECT}
    return environment.get_template(template.name).render(
        {"more_captions": {}, **variables},
        sections=sections,
        provenance=provenance,
        stages=_stages(provenance["stages"]),
        config=json.dumps(provenance["config"], indent=2, ensure_ascii=False),
        for_a_paper=_offered(tables),
        evidence=evidence,
        UserGroups=UserGroups,
        shares_table=aim_tables.shares_table,
        aim_figure=names.aim_figure,
        column_noun=aims.column_noun,
    )


def _with_code(text: str) -> str:
    """Return a message as HTML, with what it has between backticks as code."""
    return re.sub(r"(?<![\w;])`([^`]+)`", r"<code>\1</code>", html.escape(text))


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
