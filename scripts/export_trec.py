from moregin.files.output import list_columns, read_written_lists, write_columns
from moregin.files.store import load_dataset
from moregin.pipeline.job import job

with job(snakemake):
    dataset, _ = load_dataset(snakemake.input.split)
    lists = read_written_lists(snakemake.input.lists, dataset)
    run_name = f"{snakemake.wildcards.model}-{snakemake.wildcards.reranker}"
    write_columns(snakemake.output[0], list_columns(dataset, lists, {}), run_name)
