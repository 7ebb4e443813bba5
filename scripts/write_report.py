from moregin.files.atomic import read_json, write_json, write_text
from moregin.pipeline.job import job
from moregin.report.page import render
from moregin.report.provenance import provenance
from moregin.report.results import load_results

with job(snakemake):
    given = snakemake.input
    studies = load_results(snakemake.params.headings, given.summaries)
    descriptions = [read_json(path) for path in given.descriptions]
    origin = provenance(snakemake.params.config, studies, descriptions, given)
    write_json(snakemake.output.provenance, origin)
    page = render(studies, descriptions, given.figures, read_json(given.tests), origin)
    write_text(snakemake.output.page, page)
