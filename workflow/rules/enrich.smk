with plain_errors():
    if workflow.is_main_process:
        check_against_data(plan.datasets, given.configfiles, given.config)

# `join` checks these in data that had to be fetched. As parameters, they would rerun the training.
config["targets_to_check"] = {dataset.name: dataset.targets for dataset in plan.datasets}


rule ask_omdb:
    """Ask OMDb for each movie's countries. The cache is no output, so Snakemake never deletes it."""
    input:
        unpack(lambda wildcards: experiment_of(wildcards).keys.omdb_files()),
    output:
        table="results/{dataset}/data/omdb-continents.csv",
        not_found="results/{dataset}/data/omdb-not-found.csv",
    log:
        "logs/{dataset}/ask_omdb.log",
    retries: 0
    localrule: True
    threads: 1
    resources:
        mem_mb=grows(500),
        runtime=grows(120),
    params:
        omdb=plan.omdb,
        code=code("ask_omdb"),
    script:
        "../../scripts/ask_omdb.py"


rule compare_continents:
    """List where the table from OMDb differs from another."""
    input:
        ours=rules.ask_omdb.output.table,
        theirs=lambda wildcards: table_to_compare_with(wildcards)[0],
    output:
        "results/{dataset}/data/omdb-differences.csv",
    log:
        "logs/{dataset}/compare_continents.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=grows(500),
        runtime=grows(5),
    params:
        version=lambda wildcards: table_to_compare_with(wildcards)[1],
        code=code("compare_continents"),
    script:
        "../../scripts/compare_continents.py"


rule join:
    """Join the ratings to their groups and categories, and filter them. The log says what was dropped."""
    input:
        lambda wildcards: experiment_of(wildcards).inputs.files.values(),
    output:
        "results/{dataset}/data/joined.npz",
    log:
        "logs/{dataset}/join.log",
    priority: 1
    threads: 1
    resources:
        mem_mb=grows(1500, 60),
        runtime=grows(5, 0.05),
    params:
        files=lambda wildcards: experiment_of(wildcards).inputs.files,
        source=setting("source"),
        columns=setting("columns"),
        min_ratings=setting("min_ratings"),
        max_items=setting("max_items"),
        options=lambda wildcards: experiment_of(wildcards).inputs.options
        | experiment_of(wildcards).inputs.label_options,
        source_code=lambda wildcards: fingerprints.module_digest(experiment_of(wildcards).source),
        code=code("join"),
    script:
        "../../scripts/join.py"
