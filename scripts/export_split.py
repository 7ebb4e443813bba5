from moregin.datasets.export import item_columns, rating_columns
from moregin.files.output import write_columns
from moregin.files.store import load_dataset
from moregin.pipeline.job import job

with job(snakemake):
    dataset, _ = load_dataset(snakemake.input.split)
    write_columns(snakemake.output.train, rating_columns(dataset, dataset.train))
    write_columns(snakemake.output.test, rating_columns(dataset, dataset.test))
    validation, _ = load_dataset(snakemake.input.validation)
    write_columns(snakemake.output.validation_train, rating_columns(validation, validation.train))
    write_columns(snakemake.output.validation_test, rating_columns(validation, validation.test))
    write_columns(snakemake.output.catalogue, item_columns(dataset))
