from moregin.components import Reranker, running
from moregin.components.loading import Instance
from moregin.files.atomic import write_json
from moregin.files.output import list_columns, write_columns
from moregin.pipeline.job import job
from moregin.pipeline.reranking import chosen_point, inputs_of

with job(snakemake) as notes:
    params = snakemake.params
    candidates, context = inputs_of(snakemake.input, params, int(snakemake.wildcards.seed))
    spec, tuning = chosen_point(params.grid, snakemake.input.choice, notes)
    result = running.rerank(Instance.load(Reranker, **spec), candidates, context)
    write_columns(snakemake.output.lists, list_columns(context.data, result.lists, result.columns))
    write_json(snakemake.output.facts, result.facts | tuning | {"notes": notes})
