from moregin.components import Metric, Reranker
from moregin.components.loading import Instance
from moregin.files.atomic import write_json
from moregin.pipeline.job import job
from moregin.pipeline.reranking import load_inputs
from moregin.pipeline.tuning import measure_grid

with job(snakemake):
    params = snakemake.params
    grid = [Instance.load(Reranker, **spec) for spec in params.grid]
    metrics = [Instance.load(Metric, **spec) for spec in params.metrics]
    candidates, context = load_inputs(snakemake.input, params, int(snakemake.wildcards.seed))
    points = measure_grid(grid, candidates, context, metrics)
    weights = params.weights or [point["settings"].get("weight") for point in points]
    for point, weight in zip(points, weights, strict=True):
        whole = isinstance(weight, float) and weight.is_integer()
        point["weight"] = int(weight) if whole else weight
    write_json(snakemake.output[0], dict(snakemake.wildcards.items()) | {"points": points})
