rule split:
    """Split the ratings into training and test sets, unless the dataset brings its own."""
    input:
        sealed(
            "split",
            dataset=lambda wildcards: f"results/{experiment(wildcards).dataset}/data/joined.npz",
        ),
    output:
        update("results/{experiment}/data/split.npz"),
    log:
        "logs/{experiment}/split.log",
    resources:
        mem_mb=grows(300, 6),
        runtime=grows(5, 0.01),
    params:
        settings=setting("split"),
        for_validation=False,
        fingerprint=fingerprint("split"),
    script:
        "../../scripts/split.py"


use rule split as split_for_validation with:
    input:
        sealed(
            "split_for_validation",
            dataset=rules.split.output[0],
        ),
    output:
        update("results/{experiment}/data/validation.npz"),
    log:
        "logs/{experiment}/split_for_validation.log",
    params:
        settings=setting("split"),
        for_validation=True,
        fingerprint=fingerprint("split_for_validation", script="split"),


rule export_split:
    """Write the test and validation splits as plain tables, for outside models and the command line."""
    input:
        sealed(
            "export_split",
            split="results/{dataset}/data/split.npz",
            validation="results/{dataset}/data/validation.npz",
        ),
    output:
        train=update("results/{dataset}/data/train.tsv"),
        test=update("results/{dataset}/data/test.tsv"),
        validation_train=update("results/{dataset}/data/validation_train.tsv"),
        validation_test=update("results/{dataset}/data/validation_test.tsv"),
        catalogue=update("results/{dataset}/data/items.tsv"),
    log:
        "logs/{dataset}/export_split.log",
    resources:
        mem_mb=grows(400, 20),
        runtime=grows(5, 0.05),
    params:
        fingerprint=fingerprint("export_split"),
    script:
        "../../scripts/export_split.py"
