rule download:
    """Download a public file. This runs where Snakemake does, since compute nodes often cannot."""
    output:
        "cache/downloads/{name}",
    log:
        "logs/downloads/{name}.log",
    wildcard_constraints:
        name=NAME_PATTERN,
    retries: 0
    localrule: True
    resources:
        mem_mb=grows(300),
        runtime=grows(30),
    params:
        mirror=lambda wildcards: plan.mirrors.get(wildcards.name),
    script:
        "../../scripts/download.py"
