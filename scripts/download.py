from dataclasses import replace

from moregin.data.download import download
from moregin.data.sources import SOURCES
from moregin.pipeline.job import job

with job(snakemake):
    source = SOURCES[snakemake.wildcards.name]
    download(replace(source, url=snakemake.params.mirror or source.url), snakemake.output[0])
