rule download:
    """Compute nodes often have no network, so this runs where Snakemake does."""
    output:
        "cache/downloads/{name}",
    log:
        "logs/downloads/{name}.log",
    benchmark:
        "logs/downloads/{name}.benchmark.tsv"
    wildcard_constraints:
        name=NAME,
    retries: 0
    localrule: True
    threads: 1
    resources:
        mem_mb=grows(300),
        runtime=grows(30),
    params:
        mirror=lambda wildcards: plan.mirrors.get(wildcards.name),
    script:
        "../../scripts/download.py"


rule synthesize:
    """Seeded synthetic ratings and items."""
    input:
        RECORDS,
    output:
        ratings="results/{dataset}/data/synthetic-ratings.parquet",
        catalogue="results/{dataset}/data/synthetic-items.parquet",
    log:
        "logs/{dataset}/synthesize.log",
    benchmark:
        "logs/{dataset}/synthesize.benchmark.tsv"
    threads: 1
    resources:
        mem_mb=grows(1500),
        runtime=grows(15),
    params:
        settings=lambda wildcards: plan[wildcards.dataset].source["synthetic"],
        code=code("synthesize"),
    script:
        "../../scripts/synthesize.py"
