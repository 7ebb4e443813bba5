from moregin.core.errors import without_warnings
from moregin.core.notes import UNKNOWN
from moregin.datasets.popularity_groups import with_popularity_counted
from moregin.datasets.split import Settings, split, split_notes
from moregin.files.store import load_dataset, save_dataset
from moregin.pipeline.job import job
from moregin.pipeline.validation import validation_split

with job(snakemake) as notes:
    dataset, about = load_dataset(snakemake.input.dataset)
    settings, is_given = Settings(**snakemake.params.settings), bool(len(dataset.test))
    if snakemake.params.for_validation:
        with without_warnings():  # They would repeat those of the first split.
            dataset = validation_split(dataset, settings)
    elif not is_given:
        dataset = split(dataset, settings)
    about["notes"] |= dict.fromkeys(split_notes(dataset, settings, is_given), UNKNOWN) | notes
    save_dataset(snakemake.output[0], with_popularity_counted(dataset), about)
