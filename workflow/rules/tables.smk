rule combined_tables:
    """Write one table for each dataset, with all its models, re-rankers and metrics."""
    input:
        summaries=in_seed_folders("evaluation.json"),
        tests=rules.paired_tests.output.json,
    output:
        md=report(
            expand("results/tables/combined/{dataset}.md", dataset=DATASETS),
            caption="../report/tables.rst",
            category="Tables",
        ),
        csv=expand("results/tables/combined/{dataset}.csv", dataset=DATASETS),
        tex=expand("results/tables/combined/{dataset}.tex", dataset=DATASETS),
    log:
        "logs/combined_tables.log",
    threads: 1
    resources:
        mem_mb=grows(300),
        runtime=grows(5),
    params:
        headings=headings(plan.datasets),
        code=code("combined_tables"),
    script:
        "../../scripts/combined_tables.py"
