from moregin.components import Context, Metric, Reranker, running
from moregin.components.loading import Instance
from moregin.files.atomic import write_json
from moregin.files.store import load_candidates, load_dataset
from moregin.metrics.evaluation import evaluate
from moregin.pipeline.job import job
from moregin.targets import targets_of

with job(snakemake):
    params, seed = snakemake.params, int(snakemake.wildcards.seed)
    dataset, _ = load_dataset(snakemake.input.split)
    candidates = load_candidates(snakemake.input.candidates)[0].head(params.top_n)
    context = Context(dataset, targets_of(dataset, **params.targets), params.k, seed)
    reranker, points = Instance.load(Reranker, **params.reranker), []
    metrics = [Instance.load(Metric, **spec) for spec in params.metrics]
    results = running.sweep(reranker, candidates, context, params.weights)
    for weight, result in zip(params.weights, results, strict=True):
        shown = int(weight) if weight == int(weight) else weight
        points.append({"weight": shown, **evaluate(metrics, result.lists, context).metrics})
    write_json(snakemake.output[0], dict(snakemake.wildcards.items()) | {"points": points})
