from moregin.data.download import SOURCES, download
from moregin.pipeline.job import job

with job(snakemake):
    download(SOURCES[snakemake.wildcards.name], snakemake.output[0])
