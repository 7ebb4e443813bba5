from moregin.datasets import synthetic
from moregin.files.output import write_columns
from moregin.pipeline.job import job

with job(snakemake):
    ratings, items = synthetic.generate(synthetic.Settings(**snakemake.params.settings))
    write_columns(snakemake.output.ratings, ratings)
    write_columns(snakemake.output.catalogue, items)
