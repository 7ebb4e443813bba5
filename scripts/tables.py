from pathlib import Path

from moregin.paper.cells import with_printed_cells
from moregin.pipeline.job import job
from moregin.report.results import load_results
from moregin.report.tables import write_metrics, write_tables
from moregin.report.user_groups import write_user_groups

with job(snakemake):
    loaded = load_results(snakemake.params.headings, snakemake.input.summaries)
    experiments = [with_printed_cells(results) for results in loaded]
    write_metrics(snakemake.output.metrics, experiments)
    write_tables(Path(snakemake.output.csv[0]).parent, experiments)
    write_user_groups(snakemake.output.user_groups, experiments)
