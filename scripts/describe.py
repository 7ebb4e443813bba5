from moregin.core.targets import compute_targets
from moregin.datasets.share_changes import warn_of_share_changes
from moregin.files.atomic import write_json, write_text
from moregin.files.store import load_dataset
from moregin.metrics.description import describe
from moregin.metrics.shares import describe_aims
from moregin.pipeline.job import job

with job(snakemake) as notes:
    dataset, about = load_dataset(snakemake.input.split)
    stated = snakemake.params.targets
    targets = compute_targets(dataset, **stated)
    warn_of_share_changes(about.pop("share_changes"), stated["fairness"], stated["group_targets"])
    about["notes"] = about["notes"] | notes
    about["aims"] = describe_aims(dataset, targets, stated["group_targets"])
    write_json(snakemake.output.description, describe(dataset, targets) | about)
    write_text(snakemake.output.title, f"{snakemake.params.title}\n")
