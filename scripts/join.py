from moregin.datasets.join import join
from moregin.files.checksums import checksum
from moregin.files.store import save_dataset
from moregin.pipeline.job import job

with job(snakemake) as notes:
    files = snakemake.params.files
    dataset = join(files, **snakemake.params.reading)
    sources = {path: checksum(path) for path in dict.fromkeys(files.values())}
    save_dataset(snakemake.output[0], dataset, {"notes": notes, "sources": sources})
