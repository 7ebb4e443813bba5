rule rerank:
    """Final lists, and what the re-ranker has to say about them."""
    input:
        split=split_of,
        candidates=candidates_of,
    output:
        lists="results/{study}/{engine}/{model}/seed{seed}/{reranker}.tsv",
        facts="results/{study}/{engine}/{model}/seed{seed}/{reranker}.facts.json",
    log:
        "logs/{study}/{engine}/{model}/seed{seed}/{reranker}.log",
    benchmark:
        "logs/{study}/{engine}/{model}/seed{seed}/{reranker}.benchmark.tsv"
    threads: 1
    resources:
        mem_mb=grows(400, 8),
        runtime=grows(5, 0.02),
    params:
        k=setting("k"),
        top_n=setting("top_n"),
        targets=setting("targets"),
        settings=lambda wildcards: plan[wildcards.study].reranker_settings[wildcards.reranker],
        code=code("rerank"),
    script:
        "../../scripts/rerank.py"


rule sweep_joint:
    """Joint at several weights: the trade-off between accuracy and calibration."""
    input:
        split=split_of,
        candidates=candidates_of,
    output:
        "results/{study}/{engine}/{model}/seed{seed}/sweep.json",
    log:
        "logs/{study}/{engine}/{model}/seed{seed}/sweep_joint.log",
    benchmark:
        "logs/{study}/{engine}/{model}/seed{seed}/sweep_joint.benchmark.tsv"
    threads: 1
    resources:
        mem_mb=grows(400, 8),
        runtime=grows(10, 0.1),
    params:
        k=setting("k"),
        top_n=setting("top_n"),
        targets=setting("targets"),
        weights=setting("sweep_weights"),
        settings=lambda wildcards: plan[wildcards.study].reranker_settings["Joint"]
        | {"weight": None},
        code=code("sweep_joint"),
    script:
        "../../scripts/sweep_joint.py"
