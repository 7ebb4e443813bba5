"""MOReGIn, from raw ratings to the paper's tables. README.md is the way in."""

from snakemake.utils import min_version

min_version("9.20")


configfile: workflow.basedir + "/config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/fetch.smk"
include: "workflow/rules/enrich.smk"
include: "workflow/rules/split.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/elliot.smk"
include: "workflow/rules/rerank.smk"
include: "workflow/rules/evaluate.smk"


rule all:
    input:
        in_seed_folders("evaluation.json"),
    default_target: True
