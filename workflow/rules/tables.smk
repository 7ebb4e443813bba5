rule tables:
    """Write a table for each metric, and every number as CSV."""
    input:
        in_seed_folders("evaluation.json"),
    output:
        metrics="results/metrics.csv",
        markdown=report(
            expand("results/tables/{table}.md", table=TABLES),
            caption="../report/tables.rst",
            category="Tables",
        ),
        csv=expand("results/tables/{table}.csv", table=TABLES),
        latex=expand("results/tables/{table}.tex", table=TABLES),
        user_groups=multiext("results/tables/user_groups", ".md", ".csv", ".tex"),
    log:
        "logs/tables.log",
    threads: 1
    resources:
        mem_mb=grows(300),
        runtime=grows(5),
    params:
        headings=headings(plan.datasets),
        code=code("tables"),
    script:
        "../../scripts/tables.py"


rule paired_tests:
    """Test each re-ranker against the baseline, on the metrics that have a value for each user."""
    input:
        summaries=in_seed_folders("evaluation.json"),
        per_user=in_seed_folders("per_user.parquet"),
    output:
        csv=report(
            "results/tables/significance.csv",
            caption="../report/significance.rst",
            category="Tables",
        ),
        json="results/tables/significance.json",
    log:
        "logs/paired_tests.log",
    threads: 1
    resources:
        mem_mb=grows(500, 10),
        runtime=grows(5, 0.02),
    params:
        headings=headings(plan.datasets),
        code=code("paired_tests"),
    script:
        "../../scripts/paired_tests.py"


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


rule trade_off:
    """Write the trade-off curves as a table."""
    input:
        paths.sweeps(plan.datasets),
    output:
        "results/tables/trade_off.csv",
    log:
        "logs/trade_off.log",
    threads: 1
    resources:
        mem_mb=grows(300),
        runtime=grows(5),
    params:
        titles={dataset.name: dataset.title for dataset in plan.datasets},
        metrics=builtin.STANDARD_METRICS,
        code=code("trade_off"),
    script:
        "../../scripts/trade_off.py"


rule sensitivity:
    """Write the tables under the method's variants, at the first seed."""
    input:
        in_seed_folders("evaluation.json", VARIANTS, plan.seeds[:1]),
    output:
        multiext("results/tables/sensitivity", ".md", ".csv", ".tex"),
    log:
        "logs/sensitivity.log",
    threads: 1
    resources:
        mem_mb=grows(300),
        runtime=grows(5),
    params:
        headings=headings(VARIANTS),
        code=code("sensitivity"),
    script:
        "../../scripts/sensitivity.py"


rule parity:
    """Compare the built-in engine with real Elliot."""
    input:
        parity_inputs,
    output:
        multiext("results/tables/parity", ".md", ".csv", ".tex"),
    log:
        "logs/parity.log",
    threads: 1
    resources:
        mem_mb=grows(600, 2),
        runtime=grows(10, 0.01),
    params:
        cases=paths.parity_cases(),
        accuracy=builtin.ACCURACY,
        code=code("parity", standard_metrics),
    script:
        "../../scripts/parity.py"


rule epochs:
    """Show each model's test metrics after every epoch, with the best one marked."""
    input:
        epochs_inputs,
    output:
        multiext("results/tables/epochs", ".md", ".csv", ".tex"),
    log:
        "logs/epochs.log",
    threads: 1
    resources:
        mem_mb=grows(600, 2),
        runtime=grows(10, 0.01),
    params:
        cases=paths.epoch_cases(),
        metrics=builtin.STANDARD_METRICS,
        code=code("epochs", standard_metrics),
    script:
        "../../scripts/epochs.py"
