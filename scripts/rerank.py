from moregin.components import Context, Reranker, running
from moregin.components.loading import Instance
from moregin.files.atomic import write_json
from moregin.files.output import list_columns, write_columns
from moregin.files.store import load_candidates, load_dataset
from moregin.pipeline.job import job
from moregin.targets import targets_of

with job(snakemake) as notes:
    params, seed = snakemake.params, int(snakemake.wildcards.seed)
    dataset, _ = load_dataset(snakemake.input.split)
    candidates = load_candidates(snakemake.input.candidates)[0].head(params.top_n)
    context = Context(dataset, targets_of(dataset, **params.targets), params.k, seed)
    result = running.rerank(Instance.load(Reranker, **params.reranker), candidates, context)
    write_columns(snakemake.output.lists, list_columns(dataset, result.lists, result.columns))
    write_json(snakemake.output.facts, result.facts | {"notes": notes})
