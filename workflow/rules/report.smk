rule tables:
    """The paper's three tables, ours for the other metrics, and every number as CSV."""
    input:
        in_seed_folders("evaluation.json"),
    output:
        metrics="results/metrics.csv",
        markdown=report(
            expand("results/tables/{table}.md", table=TABLE_FILES),
            caption="../report/tables.rst",
            category="Tables",
        ),
        csv=expand("results/tables/{table}.csv", table=TABLE_FILES),
        latex=expand("results/tables/{table}.tex", table=TABLE_FILES),
    log:
        "logs/tables.log",
    benchmark:
        "logs/tables.benchmark.tsv"
    threads: 1
    resources:
        mem_mb=grows(300),
        runtime=grows(5),
    params:
        headings=plan.headings(plan.datasets),
        code=code("tables"),
    script:
        "../../scripts/tables.py"


rule paired_tests:
    """Each re-ranker against OR, and Joint against MOReGIn."""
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
    benchmark:
        "logs/paired_tests.benchmark.tsv"
    threads: 1
    resources:
        mem_mb=grows(500, 10),
        runtime=grows(5, 0.02),
    params:
        headings=plan.headings(plan.datasets),
        code=code("paired_tests"),
    script:
        "../../scripts/paired_tests.py"


rule trade_off:
    """Joint's sweep, as a table."""
    input:
        plan.sweeps(plan.datasets),
    output:
        "results/tables/trade_off.csv",
    log:
        "logs/trade_off.log",
    benchmark:
        "logs/trade_off.benchmark.tsv"
    threads: 1
    resources:
        mem_mb=grows(300),
        runtime=grows(5),
    params:
        headings=plan.headings(plan.datasets),
        code=code("trade_off"),
    script:
        "../../scripts/trade_off.py"


rule figures:
    """Each as SVG and PDF, with its data as CSV."""
    input:
        description="results/{dataset}/data/description.json",
        summaries=lambda wildcards: in_seed_folders("evaluation.json", [plan[wildcards.dataset]]),
        per_user=lambda wildcards: in_seed_folders("per_user.parquet", [plan[wildcards.dataset]]),
        sweeps=lambda wildcards: default_sweeps([plan[wildcards.dataset]]),
    output:
        svg=report(
            expand("results/figures/{{dataset}}/{name}.svg", name=FIGURES),
            caption="../report/figures.rst",
            category="Figures",
            subcategory="{dataset}",
        ),
        pdf=expand("results/figures/{{dataset}}/{name}.pdf", name=FIGURES),
        csv=expand("results/figures/{{dataset}}/{name}.csv", name=FIGURES),
    log:
        "logs/{dataset}/figures.log",
    benchmark:
        "logs/{dataset}/figures.benchmark.tsv"
    threads: 1
    resources:
        mem_mb=grows(600, 10),
        runtime=grows(5, 0.02),
    params:
        names=FIGURES,
        headings=lambda wildcards: plan.headings([plan[wildcards.dataset]]),
        code=code("figures"),
    script:
        "../../scripts/figures.py"


rule write_report:
    """One self-contained page, and the run's provenance."""
    input:
        summaries=in_seed_folders("evaluation.json"),
        descriptions=expand(rules.describe.output, dataset=DATASETS),
        figures=expand(rules.figures.output.svg, dataset=DATASETS),
        tests=rules.paired_tests.output.json,
    output:
        page=report("results/report.html", caption="../report/report.rst", category="Report"),
        provenance="results/provenance.json",
    log:
        "logs/write_report.log",
    benchmark:
        "logs/write_report.benchmark.tsv"
    threads: 1
    resources:
        mem_mb=grows(400),
        runtime=grows(5),
    params:
        headings=plan.headings(plan.datasets),
        config=plan.resolved(),
        code=code("write_report"),
    script:
        "../../scripts/write_report.py"


rule sensitivity:
    """Optional: the tables under the method's other readings, at the first seed."""
    input:
        in_seed_folders("evaluation.json", READINGS, plan.seeds[:1]),
    output:
        multiext("results/tables/sensitivity", ".md", ".csv", ".tex"),
    log:
        "logs/sensitivity.log",
    benchmark:
        "logs/sensitivity.benchmark.tsv"
    threads: 1
    resources:
        mem_mb=grows(300),
        runtime=grows(5),
    params:
        headings=plan.headings(READINGS),
        code=code("sensitivity"),
    script:
        "../../scripts/sensitivity.py"


rule parity:
    """Optional: the built-in engine beside real Elliot."""
    input:
        unpack(parity_inputs),
    output:
        multiext("results/tables/parity", ".md", ".csv", ".tex"),
    log:
        "logs/parity.log",
    benchmark:
        "logs/parity.benchmark.tsv"
    threads: 1
    resources:
        mem_mb=grows(600, 2),
        runtime=grows(10, 0.01),
    params:
        cases=plan.parity_cases(),
        code=code("parity"),
    script:
        "../../scripts/parity.py"
