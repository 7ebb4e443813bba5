TABLES = table_files(*plan.datasets)
FOR_A_PAPER = [
    *(f"combined/{dataset}" for dataset in DATASETS),
    *("side_by_side", "settings", "time_and_memory"),
]
VARIANTS = [variant for variant in paths.variants if variant.dataset in JUDGED]


def standard_metrics(wildcards):
    return [plan.datasets[0].metrics[name] for name in builtin.STANDARD_METRICS]


def sweep_files(wildcards):
    if IS_MAIN_PROCESS:
        with plain_errors():
            swept = map(with_curves_needs, plan.datasets)
            check_against_data(swept, CONFIG_FILES, COMMAND_LINE_CONFIG)
    return paths.sweeps(plan.datasets)


def parity_files(wildcards):
    check_elliot()
    files = ([case["split"], case["elliot"], *case["builtin"]] for case in paths.parity_cases())
    return sorted(set().union(*files))


def epochs_files(wildcards):
    if not (cases := paths.epoch_cases()):
        sys.exit("moregin: error: epochs: none of the config's `models` is trained in epochs")
    return sorted({case[key] for case in cases for key in ("split", "lists")})


rule tables:
    """Write a table for each metric, and every number as CSV."""
    input:
        sealed(
            "tables",
            summaries=in_seed_folders("evaluation.json"),
            # No table comes without the warnings about its data.
            descriptions=expand(rules.describe.output.description, dataset=DATASETS),
        ),
    output:
        metrics=update("results/metrics.csv"),
        markdown=update(
            report(
                expand("results/tables/{table}.md", table=TABLES),
                caption="../report/tables.rst",
                category="Tables",
            )
        ),
        csv=update(expand("results/tables/{table}.csv", table=TABLES)),
        latex=update(expand("results/tables/{table}.tex", table=TABLES)),
        user_groups=update(multiext("results/tables/user_groups", ".md", ".csv", ".tex")),
    log:
        "logs/tables.log",
    resources:
        mem_mb=grows(300),
        runtime=grows(5),
    params:
        headings=headings(plan.datasets),
        fingerprint=fingerprint("tables"),
    script:
        "../../scripts/tables.py"


rule paired_tests:
    """Test the pairs of each dataset's table, on the metrics that have a value for each user."""
    input:
        sealed(
            "paired_tests",
            summaries=in_seed_folders("evaluation.json"),
            per_user=in_seed_folders("per_user.parquet"),
        ),
    output:
        csv=update(
            report(
                "results/tables/significance.csv",
                caption="../report/significance.rst",
                category="Tables",
            )
        ),
        json=update("results/tables/significance.json"),
    log:
        "logs/paired_tests.log",
    resources:
        mem_mb=grows(500, 10),
        runtime=grows(5, 0.02),
    params:
        headings=headings(plan.datasets),
        fingerprint=fingerprint("paired_tests"),
    script:
        "../../scripts/paired_tests.py"


rule combined_tables:
    """Write a paper's tables: the results by dataset and side by side, settings, time and memory."""
    input:
        sealed(
            "combined_tables",
            summaries=in_seed_folders("evaluation.json"),
            tests=rules.paired_tests.output.json,
            usage=list(dict.fromkeys(timed["path"] for timed in paths.timed_jobs())),
        ),
    output:
        md=update(
            report(
                expand("results/tables/{table}.md", table=FOR_A_PAPER),
                caption="../report/tables.rst",
                category="Tables",
            )
        ),
        csv=update(expand("results/tables/{table}.csv", table=FOR_A_PAPER)),
        tex=update(expand("results/tables/{table}.tex", table=FOR_A_PAPER)),
    log:
        "logs/combined_tables.log",
    resources:
        mem_mb=grows(300),
        runtime=grows(5),
    params:
        headings=headings(plan.datasets),
        options={dataset.name: setting_options(dataset) for dataset in plan.datasets},
        timed_jobs=paths.timed_jobs(),
        fingerprint=fingerprint("combined_tables"),
    script:
        "../../scripts/combined_tables.py"


rule trade_off:
    """Write the trade-off curves as a table."""
    input:
        sealed(
            "trade_off",
            sweeps=sweep_files,
        ),
    output:
        update("results/tables/trade_off.csv"),
    log:
        "logs/trade_off.log",
    resources:
        mem_mb=grows(300),
        runtime=grows(5),
    params:
        titles={dataset.name: dataset.title for dataset in plan.datasets},
        metrics=list(
            dict.fromkeys(
                [*builtin.STANDARD_METRICS, *(dataset.primary_metric for dataset in plan.datasets)]
            )
        ),
        fingerprint=fingerprint("trade_off"),
    script:
        "../../scripts/trade_off.py"


rule sensitivity:
    """Write the tables under the method's variants, at the first seed."""
    input:
        sealed(
            "sensitivity",
            summaries=in_seed_folders("evaluation.json", VARIANTS, n_seeds=1),
        ),
    output:
        update(multiext("results/tables/sensitivity", ".md", ".csv", ".tex")),
    log:
        "logs/sensitivity.log",
    resources:
        mem_mb=grows(300),
        runtime=grows(5),
    params:
        headings=headings(VARIANTS),
        fingerprint=fingerprint("sensitivity"),
    script:
        "../../scripts/sensitivity.py"


rule parity:
    """Compare the built-in engine with real Elliot."""
    input:
        sealed(
            "parity",
            files=parity_files,
        ),
    output:
        update(multiext("results/tables/parity", ".md", ".csv", ".tex")),
    log:
        "logs/parity.log",
    resources:
        mem_mb=grows(600, 2),
        runtime=grows(10, 0.01),
    params:
        cases=paths.parity_cases(),
        accuracy=builtin.ACCURACY,
        fingerprint=fingerprint("parity", standard_metrics),
    script:
        "../../scripts/parity.py"


rule epochs:
    """Show each model's test metrics after every epoch, with the best one marked."""
    input:
        sealed(
            "epochs",
            files=epochs_files,
        ),
    output:
        update(multiext("results/tables/epochs", ".md", ".csv", ".tex")),
    log:
        "logs/epochs.log",
    resources:
        mem_mb=grows(600, 2),
        runtime=grows(10, 0.01),
    params:
        cases=paths.epoch_cases(),
        metrics=builtin.STANDARD_METRICS,
        fingerprint=fingerprint("epochs", standard_metrics),
    script:
        "../../scripts/epochs.py"
