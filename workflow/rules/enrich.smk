rule ask_omdb:
    """The cache of answers is no output, so Snakemake never deletes it."""
    input:
        unpack(lambda wildcards: plan.omdb_sources(plan[wildcards.dataset])),
        records=RECORDS,
    output:
        table="results/{dataset}/data/omdb-continents.csv",
        not_found="results/{dataset}/data/omdb-not-found.csv",
    log:
        "logs/{dataset}/ask_omdb.log",
    benchmark:
        "logs/{dataset}/ask_omdb.benchmark.tsv"
    retries: 0
    localrule: True
    threads: 1
    resources:
        mem_mb=grows(500),
        runtime=grows(120),
    params:
        omdb=plan.omdb,
        stamps=lambda wildcards: stamps(plan.omdb_sources(plan[wildcards.dataset]).values()),
        code=code("ask_omdb"),
    script:
        "../../scripts/ask_omdb.py"


rule compare_continents:
    """Where the table from OMDb differs from the authors'."""
    input:
        ours=rules.ask_omdb.output.table,
        theirs=lambda wildcards: plan.table_to_compare_with(plan[wildcards.dataset]),
    output:
        "results/{dataset}/data/omdb-differences.csv",
    log:
        "logs/{dataset}/compare_continents.log",
    benchmark:
        "logs/{dataset}/compare_continents.benchmark.tsv"
    localrule: True
    threads: 1
    resources:
        mem_mb=grows(500),
        runtime=grows(5),
    params:
        stamps=lambda wildcards: stamps([plan.table_to_compare_with(plan[wildcards.dataset])]),
        code=code("compare_continents"),
    script:
        "../../scripts/compare_continents.py"


rule join:
    """Ratings with their groups and categories. The log says what was dropped."""
    input:
        lambda wildcards: plan.sources(plan[wildcards.dataset]).values(),
        RECORDS,
    output:
        "results/{dataset}/data/joined.npz",
    log:
        "logs/{dataset}/join.log",
    benchmark:
        "logs/{dataset}/join.benchmark.tsv"
    threads: 1
    resources:
        mem_mb=grows(600, 60),
        runtime=grows(5, 0.05),
    params:
        files=lambda wildcards: plan.sources(plan[wildcards.dataset]),
        reading=setting("reading"),
        stamps=lambda wildcards: stamps(plan.sources(plan[wildcards.dataset]).values()),
        code=code("join"),
    script:
        "../../scripts/join.py"
