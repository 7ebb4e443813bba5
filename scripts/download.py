from dataclasses import replace

from moregin.datasets.download import download
from moregin.datasets.sources import PUBLIC_FILES
from moregin.files.atomic import remove_partials
from moregin.pipeline.job import job

with job(snakemake):
    remove_partials(snakemake.output[0])  # Those of results go with their run's staging folder.
    file = PUBLIC_FILES[snakemake.wildcards.name]
    download(replace(file, url=snakemake.params.mirror or file.url), snakemake.output[0])
