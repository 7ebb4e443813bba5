from moregin.paper.sensitivity import COLUMNS, sensitivity
from moregin.pipeline.job import job
from moregin.report.results import load_results
from moregin.report.text_tables import write_all_formats

with job(snakemake):
    tables, rows = sensitivity(load_results(snakemake.params.headings, snakemake.input.summaries))
    write_all_formats(snakemake.output, tables, COLUMNS, rows)
