from moregin.components import Reranker, running
from moregin.components.loading import Instance
from moregin.files.atomic import write_json
from moregin.files.output import list_columns, write_columns
from moregin.pipeline import usage
from moregin.pipeline.job import job
from moregin.pipeline.reranking import chosen_point, load_inputs

with job(snakemake) as notes:
    params = snakemake.params
    candidates, context = load_inputs(snakemake.input, params, int(snakemake.wildcards.seed))
    spec, tuning = chosen_point(params.grid, snakemake.input.choice, notes)
    reranker = Instance.load(Reranker, **spec)
    with usage.recorded(snakemake.output.usage, snakemake.threads):
        result = running.rerank(reranker, candidates, context)
    write_columns(snakemake.output.lists, list_columns(context.data, result.lists, result.columns))
    write_json(snakemake.output.facts, result.facts | tuning | {"notes": notes})
