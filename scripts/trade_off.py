from moregin.pipeline.job import job
from moregin.report.tables import write_trade_off

with job(snakemake):
    write_trade_off(snakemake.output[0], snakemake.params.headings, snakemake.input)
