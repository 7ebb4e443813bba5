from moregin.files.atomic import write_json
from moregin.files.store import load_candidates, load_dataset
from moregin.pipeline.job import job
from moregin.pipeline.training import choose

with job(snakemake):
    validation, _ = load_dataset(snakemake.input.validation)
    trials = [
        (about["settings"], lists) for lists, about in map(load_candidates, snakemake.input.trials)
    ]
    write_json(snakemake.output[0], choose(validation, trials, snakemake.params.k))
