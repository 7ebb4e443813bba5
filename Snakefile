# MOReGIn, from raw ratings to the paper's tables. README.md is the way in.
# rules/common.smk lays the user's config over config.yaml.

from snakemake.utils import min_version

min_version("9.20")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/fetch.smk"
include: "workflow/rules/enrich.smk"
include: "workflow/rules/split.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/elliot.smk"
include: "workflow/rules/rerank.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.tables.output,
        rules.write_report.output,
        # Named, so that one that has been deleted is made again.
        expand(rules.figures.output, dataset=DATASETS),
        [in_seed_folders(f"{reranker}.tsv") for reranker in plan.rerankers],
        continent_comparisons(),


rule sweep:
    """Tabulate the trade-off between accuracy and calibration, as a re-ranker's weight varies."""
    input:
        rules.trade_off.output,


rule splits:
    """Write the training and test sets as plain tables, for outside models."""
    input:
        expand(rules.export_split.output, dataset=DATASETS),


onsuccess:
    print(where_the_results_are(), file=sys.stderr)
