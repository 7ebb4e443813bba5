from pathlib import Path

from moregin.components import Context, Metric
from moregin.components.loading import Instance
from moregin.core.targets import compute_targets
from moregin.files.atomic import write_json
from moregin.files.store import load_candidates, load_dataset
from moregin.pipeline.job import job
from moregin.pipeline.training import choose


def trial(path: str) -> tuple:
    lists, about = load_candidates(path)
    return {"trial": Path(path).parent.name, "settings": about["settings"]}, lists


with job(snakemake) as notes:
    tuning, (dataset, _) = snakemake.params.tuning, load_dataset(snakemake.input.validation)
    context = Context(dataset, compute_targets(dataset, **tuning["targets"]), tuning["k"])
    metric = Instance.load(Metric, **tuning["metric"])
    choice = choose(map(trial, snakemake.input.trials), metric, context)
    write_json(snakemake.output[0], choice | {"notes": notes})
