rule evaluate:
    """Every metric, recounted from the written lists."""
    input:
        split=split_of,
        candidates=candidates_of,
        lists=expand(
            "results/{study}/{engine}/{model}/seed{seed}/{reranker}.tsv",
            reranker=plan.rerankers,
            allow_missing=True,
        ),
        facts=expand(
            "results/{study}/{engine}/{model}/seed{seed}/{reranker}.facts.json",
            reranker=plan.rerankers,
            allow_missing=True,
        ),
    output:
        summary="results/{study}/{engine}/{model}/seed{seed}/evaluation.json",
        per_user="results/{study}/{engine}/{model}/seed{seed}/per_user.parquet",
    log:
        "logs/{study}/{engine}/{model}/seed{seed}/evaluate.log",
    benchmark:
        "logs/{study}/{engine}/{model}/seed{seed}/evaluate.benchmark.tsv"
    threads: 1
    resources:
        mem_mb=grows(400, 4),
        runtime=grows(5, 0.02),
    params:
        k=setting("k"),
        targets=setting("targets"),
        rerankers=plan.rerankers,
        code=code("evaluate"),
    script:
        "../../scripts/evaluate.py"


rule describe:
    """A dataset's sizes, shares and notes."""
    input:
        "results/{dataset}/data/split.npz",
    output:
        "results/{dataset}/data/description.json",
    log:
        "logs/{dataset}/describe.log",
    benchmark:
        "logs/{dataset}/describe.benchmark.tsv"
    threads: 1
    resources:
        mem_mb=grows(300, 6),
        runtime=grows(5, 0.01),
    params:
        targets=setting("targets"),
        code=code("describe"),
    script:
        "../../scripts/describe.py"
