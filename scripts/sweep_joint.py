from moregin.files.atomic import write_json
from moregin.files.store import load_candidates, load_dataset
from moregin.metrics.evaluation import evaluate
from moregin.pipeline.job import job
from moregin.rerank import joint
from moregin.targets import targets_of

with job(snakemake):
    params = snakemake.params
    dataset, _ = load_dataset(snakemake.input.split)
    candidates = load_candidates(snakemake.input.candidates)[0].head(params.top_n)
    targets, points = targets_of(dataset, **params.targets), []
    for weight in params.weights:
        settings = joint.Settings(**params.settings | {"weight": float(weight)})
        lists = joint.rerank(candidates, targets, params.k, settings).lists
        points.append(
            {"weight": weight, **evaluate(dataset.test, targets, lists, params.k).metrics}
        )
    write_json(snakemake.output[0], dict(snakemake.wildcards.items()) | {"points": points})
