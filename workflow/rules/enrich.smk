COMPARED_WITH_OMDB = [
    dataset.name for dataset in plan.datasets if getattr(dataset.keys, "compared_with", None)
]
# `join` checks these in data that had to be fetched. As parameters, they would rerun the training.
config["targets_to_check"] = {dataset.name: dataset.targets for dataset in plan.datasets}


def omdb_file(role):
    return lambda wildcards: experiment(wildcards).keys.omdb_files().get(role, [])


def table_to_compare_with(wildcards):
    keys = experiment(wildcards).keys
    return keys.table(keys.compare_with)


rule ask_omdb:
    """Ask OMDb for each movie's countries. The cache is no output, so Snakemake never deletes it."""
    input:
        sealed(
            "ask_omdb",
            movies=omdb_file("movies"),
            links=omdb_file("links"),
            overrides=omdb_file("overrides"),
        ),
    output:
        table=update("results/{dataset}/data/omdb-continents.csv"),
        not_found=update("results/{dataset}/data/omdb-not-found.csv"),
    log:
        "logs/{dataset}/ask_omdb.log",
    retries: 0
    localrule: True
    resources:
        mem_mb=grows(500),
        runtime=grows(120),
    params:
        omdb=plan.omdb,
        fingerprint=fingerprint("ask_omdb"),
    script:
        "../../scripts/ask_omdb.py"


rule compare_continents:
    """List where the table from OMDb differs from another."""
    input:
        sealed(
            "compare_continents",
            ours=rules.ask_omdb.output.table,
            theirs=lambda wildcards: table_to_compare_with(wildcards)[0],
        ),
    output:
        update("results/{dataset}/data/omdb-differences.csv"),
    log:
        "logs/{dataset}/compare_continents.log",
    localrule: True
    resources:
        mem_mb=grows(500),
        runtime=grows(5),
    params:
        version=lambda wildcards: table_to_compare_with(wildcards)[1],
        fingerprint=fingerprint("compare_continents"),
    script:
        "../../scripts/compare_continents.py"


rule join:
    """Join the ratings to their groups and categories, and filter them. The log says what was dropped."""
    input:
        sealed(
            "join",
            files=lambda wildcards: list(experiment(wildcards).inputs.files.values()),
        ),
    output:
        update("results/{dataset}/data/joined.npz"),
    log:
        "logs/{dataset}/join.log",
    priority: 1
    resources:
        mem_mb=grows(1500, 30),
        runtime=grows(5, 0.05),
    params:
        files=lambda wildcards: experiment(wildcards).inputs.files,
        source=setting("source"),
        columns=setting("columns"),
        cleaning=setting("cleaning"),
        needs_times=setting("needs_times"),
        min_ratings=setting("min_ratings"),
        max_items=setting("max_items"),
        options=lambda wildcards: experiment(wildcards).inputs.options
        | experiment(wildcards).inputs.label_options,
        source_code=lambda wildcards: fingerprints.module_digest(experiment(wildcards).source),
        fingerprint=fingerprint("join"),
    script:
        "../../scripts/join.py"
