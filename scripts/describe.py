from moregin.files.atomic import write_json, write_text
from moregin.files.store import load_dataset
from moregin.metrics.description import describe
from moregin.pipeline.job import job
from moregin.targets import targets_of

with job(snakemake):
    dataset, about = load_dataset(snakemake.input[0])
    targets = targets_of(dataset, **snakemake.params.targets)
    write_json(snakemake.output.description, describe(dataset, targets) | about)
    write_text(snakemake.output.title, f"{snakemake.params.title}\n")
