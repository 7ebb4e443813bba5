import os

from moregin.datasets.omdb import enrich
from moregin.datasets.omdb.cache import open_cache
from moregin.datasets.omdb.client import Client
from moregin.datasets.omdb.countries import CountryTable
from moregin.datasets.omdb.lookup import look_up
from moregin.files.output import write_spreadsheet
from moregin.pipeline.job import job

with job(snakemake):
    country_table = CountryTable(snakemake.input.overrides or None)
    movies = enrich.movies_to_find(snakemake.input.movies, snakemake.input.links)
    # From the environment, never as a parameter: Snakemake logs and stores those.
    client = Client(snakemake.params.omdb["url"], os.environ.get("OMDB_API_KEY"))
    with open_cache(snakemake.params.omdb["cache"]) as cache:
        findings = look_up(movies, client, cache)
    table, not_found = (
        enrich.continent_rows(findings, country_table),
        enrich.not_found_rows(findings),
    )
    write_spreadsheet(snakemake.output.table, enrich.TABLE_COLUMNS, table)
    write_spreadsheet(snakemake.output.not_found, enrich.NOT_FOUND_COLUMNS, not_found)
