rule figures:
    """Draw each figure as SVG and PDF, with its data as CSV."""
    input:
        description="results/{dataset}/data/description.json",
        summaries=lambda wildcards: in_seed_folders("evaluation.json", [plan[wildcards.dataset]]),
        per_user=lambda wildcards: in_seed_folders("per_user.parquet", [plan[wildcards.dataset]]),
        sweeps=lambda wildcards: paths.sweeps([plan[wildcards.dataset]], only=plan.rerankers),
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
    threads: 1
    resources:
        mem_mb=grows(600, 10),
        runtime=grows(5, 0.02),
    params:
        names=FIGURES,
        headings=lambda wildcards: headings([plan[wildcards.dataset]]),
        code=code("figures"),
    script:
        "../../scripts/figures.py"


rule write_report:
    """Write one self-contained page, and the run's provenance."""
    input:
        summaries=in_seed_folders("evaluation.json"),
        all_genres=in_seed_folders("evaluation.json", plan.all_genres.values(), plan.seeds[:1]),
        descriptions=expand(rules.describe.output.description, dataset=DATASETS),
        figures=expand(rules.figures.output, dataset=DATASETS),
        tests=rules.paired_tests.output.json,
        combined=[
            rules.combined_tables.output.tex,
            rules.combined_tables.output.md,
            rules.combined_tables.output.csv,
        ],
    output:
        page=report("results/report.html", caption="../report/report.rst", category="Report"),
        provenance="results/provenance.json",
    log:
        "logs/write_report.log",
    threads: 1
    resources:
        mem_mb=grows(400),
        runtime=grows(5),
    params:
        headings=headings(plan.datasets),
        all_genres={name: heading_of(one) for name, one in plan.all_genres.items()},
        with_curves=[one.name for one in plan.datasets if paths.sweeps([one], only=plan.rerankers)],
        config=plan.resolved(),
        code=code("write_report"),
    script:
        "../../scripts/write_report.py"
