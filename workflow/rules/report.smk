FIGURES = figure_files(*plan.datasets)


rule figures:
    """Draw each figure as SVG and PDF, with its data as CSV."""
    input:
        sealed(
            "figures",
            description="results/{dataset}/data/description.json",
            summaries=lambda wildcards: in_seed_folders(
                "evaluation.json", [experiment(wildcards)]
            ),
            per_user=lambda wildcards: in_seed_folders(
                "per_user.parquet", [experiment(wildcards)]
            ),
            sweeps=lambda wildcards: paths.sweeps([experiment(wildcards)], only_run=True),
        ),
    output:
        svg=update(
            report(
                expand("results/figures/{{dataset}}/{name}.svg", name=FIGURES),
                caption="../report/figures.rst",
                category="Figures",
                subcategory="{dataset}",
            )
        ),
        pdf=update(expand("results/figures/{{dataset}}/{name}.pdf", name=FIGURES)),
        csv=update(expand("results/figures/{{dataset}}/{name}.csv", name=FIGURES)),
    log:
        "logs/{dataset}/figures.log",
    resources:
        mem_mb=grows(600, 10),
        runtime=grows(5, 0.02),
    params:
        names=FIGURES,
        headings=lambda wildcards: headings([experiment(wildcards)]),
        fingerprint=fingerprint("figures"),
    script:
        "../../scripts/figures.py"


rule write_report:
    """Write one self-contained page, the run's provenance, and the tables that the console ends with."""
    input:
        sealed(
            "write_report",
            summaries=in_seed_folders("evaluation.json"),
            all_genres=in_seed_folders("evaluation.json", paths.all_genres.values(), n_seeds=1),
            descriptions=expand(rules.describe.output.description, dataset=DATASETS),
            figures=expand(rules.figures.output, dataset=DATASETS),
            tests=rules.paired_tests.output.json,
            combined=[
                path
                for form in ("tex", "md", "csv")
                for path in rules.combined_tables.output[form]
            ],
        ),
    output:
        page=update(
            report("results/report.html", caption="../report/report.rst", category="Report")
        ),
        provenance=update("results/provenance.json"),
        headline=update("results/tables/headline.txt"),
    log:
        "logs/write_report.log",
    resources:
        mem_mb=grows(400),
        runtime=grows(5),
    params:
        headings=headings(plan.datasets),
        all_genres={name: build_heading(variant) for name, variant in paths.all_genres.items()},
        options={dataset.name: setting_options(dataset) for dataset in plan.datasets},
        printed=JUDGED,
        config=plan.resolved(),
        fingerprint=fingerprint("write_report"),
    script:
        "../../scripts/write_report.py"
