from moregin.components import Metric, Reranker
from moregin.components.loading import Instance
from moregin.config.tuning_rule import Rule
from moregin.core.errors import InputError
from moregin.files.atomic import read_json, write_json
from moregin.pipeline.job import job
from moregin.pipeline.reranking import load_inputs
from moregin.pipeline.tuning import choose, measure_grid

with job(snakemake) as notes:
    params, rule = snakemake.params, Rule(**snakemake.params.rule)
    grid = [Instance.load(Reranker, **spec) for spec in params.grid]
    metrics = [Instance.load(Metric, **spec) for spec in params.metrics]
    candidates, context = load_inputs(snakemake.input, params, params.seed)
    if not len(context.data.test):
        raise InputError("no user has ratings to spare for validation, so no grid can be tuned")
    points = measure_grid(grid, candidates, context, metrics)
    rivals = dict(zip(rule.references, map(read_json, snakemake.input.references), strict=True))
    choice = choose(snakemake.wildcards.reranker, points, rule, rivals)
    write_json(snakemake.output[0], choice | {"notes": notes})
