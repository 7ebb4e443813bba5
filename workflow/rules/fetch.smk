rule download:
    """Compute nodes often have no network, so this runs where Snakemake does."""
    output:
        "cache/downloads/{name}",
    log:
        "logs/downloads/{name}.log",
    wildcard_constraints:
        name=NAME_PATTERN,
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
