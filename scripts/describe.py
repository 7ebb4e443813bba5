from moregin.datasets.label_warnings import warn_if_one_label_counts
from moregin.files.atomic import write_json, write_text
from moregin.files.store import load_dataset
from moregin.metrics.description import describe
from moregin.metrics.health import warn_of_test_ratings
from moregin.pipeline.job import job
from moregin.targets import targets_of

with job(snakemake) as notes:
    dataset, about = load_dataset(snakemake.input[0])
    targets = targets_of(dataset, **snakemake.params.targets)
    warn_if_one_label_counts(dataset, snakemake.params.targets["category_counting"])
    warn_of_test_ratings(dataset.test, snakemake.params.relevant_from)
    about["notes"] += notes
    write_json(snakemake.output.description, describe(dataset, targets) | about)
    write_text(snakemake.output.title, f"{snakemake.params.title}\n")
