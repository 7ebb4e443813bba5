from moregin.datasets.export import item_columns, rating_columns
from moregin.files.output import write_columns
from moregin.files.store import load_dataset
from moregin.pipeline.job import job

with job(snakemake):
    dataset, _ = load_dataset(snakemake.input[0])
    write_columns(snakemake.output.train, rating_columns(dataset, dataset.train))
    write_columns(snakemake.output.test, rating_columns(dataset, dataset.test))
    write_columns(snakemake.output.catalogue, item_columns(dataset))
