from moregin.components import Metric, Reranker
from moregin.components.loading import Instance
from moregin.files.atomic import read_json, write_json
from moregin.pipeline.job import job
from moregin.pipeline.reranking import inputs_of
from moregin.pipeline.tuning import Rule, choose, measure_grid

with job(snakemake) as notes:
    params, rule = snakemake.params, Rule(**snakemake.params.rule)
    grid = [Instance.load(Reranker, **spec) for spec in params.grid]
    metrics = [Instance.load(Metric, **spec) for spec in params.metrics]
    points = measure_grid(grid, *inputs_of(snakemake.input, params, params.seed), metrics)
    choices = zip(rule.references, map(read_json, snakemake.input.references), strict=True)
    references = {name: own["trials"][own["chosen_trial"]] for name, own in choices}
    choice = choose(snakemake.wildcards.reranker, points, rule, references)
    write_json(snakemake.output[0], choice | {"notes": notes})
