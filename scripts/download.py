from dataclasses import replace

from moregin.datasets.download import download
from moregin.datasets.sources import PUBLIC_FILES
from moregin.pipeline.job import job

with job(snakemake):
    file = PUBLIC_FILES[snakemake.wildcards.name]
    download(replace(file, url=snakemake.params.mirror or file.url), snakemake.output[0])
