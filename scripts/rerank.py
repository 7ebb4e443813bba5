from moregin.files.atomic import write_json
from moregin.files.output import list_columns, write_columns
from moregin.files.store import load_candidates, load_dataset
from moregin.pipeline.job import job
from moregin.rerank import RERANKERS
from moregin.targets import targets_of

with job(snakemake) as notes:
    params, method = snakemake.params, RERANKERS[snakemake.wildcards.reranker]
    dataset, _ = load_dataset(snakemake.input.split)
    candidates = load_candidates(snakemake.input.candidates)[0].head(params.top_n)
    targets = targets_of(dataset, **params.targets)
    result = method.rerank(candidates, targets, params.k, method.settings(**params.settings))
    write_columns(snakemake.output.lists, list_columns(dataset, result.lists, result.columns))
    write_json(snakemake.output.facts, result.facts | {"notes": notes})
