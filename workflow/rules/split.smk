rule split:
    """Training and test sets."""
    input:
        lambda wildcards: f"results/{plan[wildcards.study].dataset}/data/joined.npz",
    output:
        "results/{study}/data/split.npz",
    log:
        "logs/{study}/split.log",
    benchmark:
        "logs/{study}/split.benchmark.tsv"
    threads: 1
    resources:
        mem_mb=grows(300, 6),
        runtime=grows(5, 0.01),
    params:
        settings=setting("split"),
        code=code("split"),
    script:
        "../../scripts/split.py"


use rule split as split_for_validation with:
    input:
        "results/{study}/data/split.npz",
    output:
        "results/{study}/data/validation.npz",
    log:
        "logs/{study}/split_for_validation.log",
    benchmark:
        "logs/{study}/split_for_validation.benchmark.tsv"


rule export_split:
    """The split as plain tables, for outside models and the command line."""
    input:
        "results/{dataset}/data/split.npz",
    output:
        train="results/{dataset}/data/train.tsv",
        test="results/{dataset}/data/test.tsv",
        catalogue="results/{dataset}/data/items.tsv",
    log:
        "logs/{dataset}/export_split.log",
    benchmark:
        "logs/{dataset}/export_split.benchmark.tsv"
    threads: 1
    resources:
        mem_mb=grows(400, 20),
        runtime=grows(5, 0.05),
    params:
        reading=setting("reading"),
        code=code("export_split"),
    script:
        "../../scripts/export_split.py"
