from moregin.files.atomic import read_json, write_json
from moregin.files.output import read_written_lists, write_columns
from moregin.files.store import load_candidates, load_dataset
from moregin.metrics import record
from moregin.metrics.evaluation import evaluate
from moregin.pipeline.job import job
from moregin.targets import targets_of

with job(snakemake) as notes:
    params = snakemake.params
    dataset, _ = load_dataset(snakemake.input.split)
    candidates, training = load_candidates(snakemake.input.candidates)
    record.warn_if_no_better_than_random(dataset, candidates, params.k)
    targets = targets_of(dataset, **params.targets)
    evaluations = {
        name: evaluate(dataset.test, targets, read_written_lists(path, dataset), params.k)
        for name, path in zip(params.rerankers, snakemake.input.lists, strict=True)
    }
    rerankers = {
        name: record.summary(evaluations[name]) | read_json(path)
        for name, path in zip(params.rerankers, snakemake.input.facts, strict=True)
    }
    about = {"training": training, "notes": training["notes"] + notes, "rerankers": rerankers}
    about["per_user"] = snakemake.output.per_user
    write_json(snakemake.output.summary, dict(snakemake.wildcards.items()) | about)
    write_columns(snakemake.output.per_user, record.per_user_columns(dataset, evaluations))
