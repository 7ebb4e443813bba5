from pathlib import Path

from moregin.components import Context, Metric
from moregin.components.loading import Instance
from moregin.files.atomic import write_json
from moregin.files.store import load_candidates, load_dataset
from moregin.metrics.evaluation import evaluate
from moregin.pipeline.job import job
from moregin.pipeline.training import choose
from moregin.targets import targets_of

with job(snakemake):
    validation, _ = load_dataset(snakemake.input.validation)
    metric = Instance.load(Metric, **snakemake.params.metric)
    context = Context(validation, targets_of(validation), snakemake.params.k)
    trials = []
    for path in snakemake.input.trials:
        lists, about = load_candidates(path)
        measured = evaluate([metric], lists, context).metrics
        trials.append({"trial": Path(path).parent.name, "settings": about["settings"], **measured})
    write_json(snakemake.output[0], choose(trials, metric.name))
