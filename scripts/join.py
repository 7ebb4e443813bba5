from importlib import import_module

from moregin.core.fairness import check_names
from moregin.core.outline import Outline
from moregin.datasets.filters import MinRatings, filtered
from moregin.datasets.ratings import Cleaning
from moregin.datasets.share_changes import share_changes
from moregin.files.checksums import cached_checksum
from moregin.files.store import save_dataset
from moregin.pipeline.job import job, log

with job(snakemake) as notes:
    params = snakemake.params
    cleaning = Cleaning(**params.cleaning, needs_times=params.needs_times)
    whole = import_module(params.source).SOURCE.read(
        params.files, params.columns, cleaning, **params.options
    )
    dataset = filtered(whole, MinRatings(**params.min_ratings or {}), params.max_items)
    targets = snakemake.config["targets_to_check"][snakemake.wildcards.dataset]
    check_names(Outline.of(dataset), targets["fairness"], targets["group_targets"])
    ratings = len(dataset.train) + len(dataset.validation or ()) + len(dataset.test)
    log.info(
        f"Joined {ratings:,} ratings, {len(dataset.user_ids):,} users and "
        f"{len(dataset.item_ids):,} items, in {len(dataset.groups.names)} groups and "
        f"{len(dataset.categories.names)} categories"
    )
    sources = {path: cached_checksum(path) for path in dict.fromkeys(params.files.values())}
    about = {"notes": notes, "sources": sources, "share_changes": share_changes(whole, dataset)}
    save_dataset(snakemake.output[0], dataset, about)
