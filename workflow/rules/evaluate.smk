def metrics(wildcards):
    return experiment(wildcards).metrics.values()


def compared_methods(wildcards):
    return experiment(wildcards).rerankers_for(wildcards.model)


def lists_files(ending):
    return lambda wildcards: [
        f"{SEED_FOLDER.format(**vars(wildcards))}/{name}{ending}"
        for name in compared_methods(wildcards)
    ]


rule evaluate:
    """Recount every metric from the written lists."""
    input:
        sealed(
            "evaluate",
            split=split_file,
            candidates=candidates_file,
            lists=lists_files(".tsv"),
            facts=lists_files(".facts.json"),
        ),
    output:
        summary=update(SEED_FOLDER + "/evaluation.json"),
        per_user=update(SEED_FOLDER + "/per_user.parquet"),
    log:
        SEED_LOGS + "/evaluate.log",
    resources:
        mem_mb=grows(400, 4),
        runtime=grows(5, 0.02),
    params:
        accuracy=builtin.ACCURACY,
        k=setting("k"),
        targets=setting("targets"),
        rerankers=compared_methods,
        metrics=specs(metrics),
        fingerprint=fingerprint("evaluate", metrics),
    script:
        "../../scripts/evaluate.py"


rule describe:
    """Record a dataset's sizes, shares and notes."""
    input:
        sealed(
            "describe",
            split="results/{dataset}/data/split.npz",
        ),
    output:
        description=update("results/{dataset}/data/description.json"),
        # The title travels with the lists, since it says if they are synthetic or a replay.
        title=update("results/{dataset}/data/title.txt"),
    log:
        "logs/{dataset}/describe.log",
    resources:
        mem_mb=grows(300, 6),
        runtime=grows(5, 0.01),
    params:
        targets=setting("targets"),
        title=setting("title"),
        fingerprint=fingerprint("describe"),
    script:
        "../../scripts/describe.py"
