from moregin.datasets.lists import FINAL_LISTS, final_lists_of
from moregin.files.atomic import write_json
from moregin.files.checksums import cached_checksum
from moregin.files.columns import with_usual_id_names
from moregin.files.output import list_columns, write_columns
from moregin.files.reading import reading_of
from moregin.files.store import load_dataset
from moregin.files.table import read_table
from moregin.pipeline.job import job

with job(snakemake) as notes:
    path = snakemake.input.lists
    dataset, _ = load_dataset(snakemake.input.split)
    reading = reading_of(snakemake.params.reading, "lists")
    table = read_table(path, FINAL_LISTS, with_usual_id_names(snakemake.params.columns), reading)
    lists = final_lists_of(table, dataset, snakemake.params.k)
    write_columns(snakemake.output.lists, list_columns(dataset, lists, {}))
    write_json(snakemake.output.facts, {"sources": {path: cached_checksum(path)}, "notes": notes})
