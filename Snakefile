# MOReGIn, from raw ratings to the paper's tables. README.md is the way in.

from snakemake.utils import min_version

min_version("9.27")


report: "workflow/report/workflow.rst"


include: "workflow/rules/invocation.smk"
include: "workflow/rules/common.smk"
include: "workflow/rules/seals.smk"
include: "workflow/rules/fetch.smk"
include: "workflow/rules/enrich.smk"
include: "workflow/rules/split.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/elliot.smk"
include: "workflow/rules/rerank.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/console.smk"


rule all:
    default_target: True
    input:
        rules.tables.output,
        rules.combined_tables.output,
        rules.write_report.output,
        # Named, so that one that has been deleted is made again.
        expand(rules.figures.output, dataset=DATASETS),
        paths.final_lists(),
        expand(rules.compare_continents.output, dataset=COMPARED_WITH_OMDB),


rule sweep:
    """Tabulate the trade-off between accuracy and calibration, as a re-ranker's weight varies."""
    input:
        rules.trade_off.output,


rule splits:
    """Write the test and validation splits as plain tables, for outside models."""
    input:
        expand(rules.export_split.output, dataset=DATASETS),


rule trec:
    """Write all final lists as TREC runs."""
    input:
        [path.removesuffix(".tsv") + ".trec" for path in paths.final_lists()],
