from moregin.files.atomic import read_json
from moregin.pipeline.job import job
from moregin.report.tables import write_trade_off

with job(snakemake):
    sweeps = [read_json(path) for path in snakemake.input.sweeps]
    write_trade_off(snakemake.output[0], snakemake.params.titles, snakemake.params.metrics, sweeps)
