from pathlib import Path

from moregin.files.atomic import write_json
from moregin.files.store import load_candidates
from moregin.pipeline.job import job
from moregin.pipeline.measuring import measurer
from moregin.pipeline.training import choose

with job(snakemake):
    metric, k = snakemake.params.metric, snakemake.params.k
    measure = measurer(
        {"split": snakemake.input.validation, "targets": {}, "k": k, "metrics": [metric]}
    )
    trials = []
    for path in snakemake.input.trials:
        lists, about = load_candidates(path)
        trials.append(
            {"trial": Path(path).parent.name, "settings": about["settings"], **measure(lists)}
        )
    write_json(snakemake.output[0], choose(trials, metric["name"]))
