from dataclasses import replace

from moregin.datasets.download import download
from moregin.datasets.sources import SOURCES
from moregin.pipeline.job import job

with job(snakemake):
    source = SOURCES[snakemake.wildcards.name]
    download(replace(source, url=snakemake.params.mirror or source.url), snakemake.output[0])
