from moregin.datasets.lists import FINAL_LISTS, parse_final_lists
from moregin.files.atomic import write_json
from moregin.files.checksums import cached_checksum
from moregin.files.columns import with_usual_id_names
from moregin.files.output import list_columns, write_columns
from moregin.files.reading import table_reading
from moregin.files.store import load_dataset
from moregin.files.table import read_table
from moregin.pipeline.job import job

with job(snakemake) as notes:
    path = snakemake.input.lists
    dataset, _ = load_dataset(snakemake.input.split)
    reading = table_reading(snakemake.params.reading, "lists")
    table = read_table(path, FINAL_LISTS, with_usual_id_names(snakemake.params.columns), reading)
    lists = parse_final_lists(table, dataset, snakemake.params.k, snakemake.params.order)
    write_columns(snakemake.output.lists, list_columns(dataset, lists, {}))
    write_json(snakemake.output.facts, {"sources": {path: cached_checksum(path)}, "notes": notes})
