from moregin.datasets.omdb.enrich import DIFFERENCE_COLUMNS, difference_rows
from moregin.files.output import write_spreadsheet
from moregin.pipeline.job import job

with job(snakemake):
    rows = difference_rows(snakemake.input.ours, snakemake.input.theirs, snakemake.params.version)
    write_spreadsheet(snakemake.output[0], DIFFERENCE_COLUMNS, rows)
