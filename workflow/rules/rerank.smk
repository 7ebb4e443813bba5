rule rerank:
    """Write the final lists, and what the re-ranker has to say about them."""
    input:
        split=split_of,
        candidates=candidates_of,
    output:
        lists="results/{experiment}/{engine}/{model}/seed{seed}/{reranker}.tsv",
        facts="results/{experiment}/{engine}/{model}/seed{seed}/{reranker}.facts.json",
    log:
        "logs/{experiment}/{engine}/{model}/seed{seed}/rerank/{reranker}.log",
    threads: 1
    resources:
        mem_mb=grows(400, 8),
        runtime=grows(5, 0.02),
    params:
        k=setting("k"),
        top_n=setting("top_n"),
        targets=setting("targets"),
        reranker=lambda wildcards: experiment_of(wildcards).rerankers[wildcards.reranker].spec,
        code=code(
            "rerank", lambda wildcards: [experiment_of(wildcards).rerankers[wildcards.reranker]]
        ),
    script:
        "../../scripts/rerank.py"


rule export_trec:
    """Write final lists as a TREC run."""
    input:
        split=split_of,
        lists="results/{experiment}/{engine}/{model}/seed{seed}/{reranker}.tsv",
    output:
        "results/{experiment}/{engine}/{model}/seed{seed}/{reranker}.trec",
    log:
        "logs/{experiment}/{engine}/{model}/seed{seed}/export_trec/{reranker}.log",
    threads: 1
    resources:
        mem_mb=grows(400, 8),
        runtime=grows(5, 0.02),
    params:
        code=code("export_trec"),
    script:
        "../../scripts/export_trec.py"


rule sweep_weights:
    """Run a re-ranker at several weights, for its trade-off between accuracy and calibration."""
    input:
        split=split_of,
        candidates=candidates_of,
    output:
        "results/{experiment}/{engine}/{model}/seed{seed}/{reranker}.sweep.json",
    log:
        "logs/{experiment}/{engine}/{model}/seed{seed}/sweep/{reranker}.log",
    threads: 1
    resources:
        mem_mb=grows(400, 8),
        runtime=grows(10, 0.1),
    params:
        k=setting("k"),
        top_n=setting("top_n"),
        targets=setting("targets"),
        weights=setting("sweep_weights"),
        reranker=lambda wildcards: experiment_of(wildcards).curves[wildcards.reranker].spec,
        metrics=lambda wildcards: [
            experiment_of(wildcards).metrics[name].spec for name in builtin.STANDARD_METRICS
        ],
        code=code(
            "sweep",
            lambda wildcards: [
                experiment_of(wildcards).curves[wildcards.reranker],
                *standard_metrics(wildcards),
            ],
        ),
    script:
        "../../scripts/sweep.py"
