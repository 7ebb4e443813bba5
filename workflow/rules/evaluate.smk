rule evaluate:
    """Recount every metric from the written lists."""
    input:
        split=split_of,
        candidates=candidates_of,
        lists=lambda wildcards: lists_of(wildcards, ".tsv"),
        facts=lambda wildcards: lists_of(wildcards, ".facts.json"),
    output:
        summary="results/{experiment}/{engine}/{model}/seed{seed}/evaluation.json",
        per_user="results/{experiment}/{engine}/{model}/seed{seed}/per_user.parquet",
    log:
        "logs/{experiment}/{engine}/{model}/seed{seed}/evaluate.log",
    threads: 1
    resources:
        mem_mb=grows(400, 4),
        runtime=grows(5, 0.02),
    params:
        accuracy=builtin.ACCURACY,
        k=setting("k"),
        targets=setting("targets"),
        rerankers=rerankers_of,
        metrics=lambda wildcards: [one.spec for one in experiment_of(wildcards).metrics.values()],
        code=code("evaluate", lambda wildcards: experiment_of(wildcards).metrics.values()),
    script:
        "../../scripts/evaluate.py"


rule describe:
    """Record a dataset's sizes, shares and notes."""
    input:
        "results/{dataset}/data/split.npz",
    output:
        description="results/{dataset}/data/description.json",
        # The title travels with the lists, since it says if they are synthetic or a replay.
        title="results/{dataset}/data/title.txt",
    log:
        "logs/{dataset}/describe.log",
    threads: 1
    resources:
        mem_mb=grows(300, 6),
        runtime=grows(5, 0.01),
    params:
        targets=setting("targets"),
        title=setting("title"),
        code=code("describe"),
    script:
        "../../scripts/describe.py"
