from moregin.datasets.popularity_groups import with_popularity_counted
from moregin.datasets.split import Settings, as_given, note_of, split
from moregin.files.store import load_dataset, save_dataset
from moregin.pipeline.job import job

with job(snakemake) as notes:
    dataset, about = load_dataset(snakemake.input[0])
    settings, given = Settings(**snakemake.params.settings), snakemake.params.given
    dataset = as_given(dataset, given) if given else split(dataset, settings)
    dataset = with_popularity_counted(dataset)
    about["notes"] += note_of(dataset, settings, bool(given)) + notes
    save_dataset(snakemake.output[0], dataset, about)
