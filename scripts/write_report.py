from pathlib import Path

from moregin.files.atomic import read_json, write_json, write_text
from moregin.paper.cells import with_printed_cells
from moregin.paper.page import render
from moregin.pipeline.job import job
from moregin.pipeline.provenance import provenance
from moregin.report.combined import headline
from moregin.report.console import aims_text
from moregin.report.page import Section
from moregin.report.results import load_results

with job(snakemake):
    given = snakemake.input
    experiments = load_results(snakemake.params.headings, given.summaries)
    descriptions, tests = [read_json(path) for path in given.descriptions], read_json(given.tests)
    origin = provenance(snakemake.params.config, experiments, descriptions, given)
    write_json(snakemake.output.provenance, origin)
    sections = [
        Section(
            with_printed_cells(results),
            description,
            [test for test in tests if test["dataset"] == results.name],
            [path for path in map(Path, given.figures) if path.parent.name == results.name],
            options=snakemake.params.options[results.name],
        )
        for results, description in zip(experiments, descriptions, strict=True)
    ]
    variants = snakemake.params.all_genres
    all_genres = dict(zip(variants, load_results(variants.values(), given.all_genres), strict=True))
    write_text(
        snakemake.output.page, render(sections, origin, all_genres, list(map(Path, given.combined)))
    )
    printed = [each for each in sections if each.results.name in snakemake.params.printed]
    papers = [
        headline(each.results, each.tests) for each in printed if each.results.paper["concerned"]
    ]
    write_text(snakemake.output.headline, "\n\n".join([*papers[:1], *map(aims_text, printed)]))
