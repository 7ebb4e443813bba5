from moregin.datasets.popularity_groups import with_popularity_counted
from moregin.datasets.split import Settings, split
from moregin.files.store import load_dataset, save_dataset
from moregin.pipeline.job import job

with job(snakemake) as notes:
    dataset, about = load_dataset(snakemake.input[0])
    dataset = split(dataset, Settings(**snakemake.params.settings))
    dataset = with_popularity_counted(dataset)
    save_dataset(snakemake.output[0], dataset, about | {"notes": about["notes"] + notes})
