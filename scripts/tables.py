from pathlib import Path

from moregin.pipeline.job import job
from moregin.report.results import load_results
from moregin.report.tables import write_metrics, write_tables

with job(snakemake):
    studies = load_results(snakemake.params.headings, snakemake.input)
    write_metrics(snakemake.output.metrics, studies)
    write_tables(Path(snakemake.output.csv[0]).parent, studies)
