rule split:
    """Split the ratings into training and test sets, unless the dataset brings its own."""
    input:
        joined_of,
    output:
        "results/{experiment}/data/split.npz",
    log:
        "logs/{experiment}/split.log",
    threads: 1
    resources:
        mem_mb=grows(300, 6),
        runtime=grows(5, 0.01),
    params:
        settings=setting("split"),
        given=given_part("test"),
        code=code("split"),
    script:
        "../../scripts/split.py"


use rule split as split_for_validation with:
    input:
        branch(given_part("validation"), joined_of, "results/{experiment}/data/split.npz"),
    output:
        "results/{experiment}/data/validation.npz",
    log:
        "logs/{experiment}/split_for_validation.log",
    params:
        settings=setting("split"),
        given=given_part("validation"),
        code=code("split"),


rule export_split:
    """Write the split as plain tables, for outside models and the command line."""
    input:
        "results/{dataset}/data/split.npz",
    output:
        train="results/{dataset}/data/train.tsv",
        test="results/{dataset}/data/test.tsv",
        catalogue="results/{dataset}/data/items.tsv",
    log:
        "logs/{dataset}/export_split.log",
    threads: 1
    resources:
        mem_mb=grows(400, 20),
        runtime=grows(5, 0.05),
    params:
        code=code("export_split"),
    script:
        "../../scripts/export_split.py"
