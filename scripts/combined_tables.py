from moregin.files.atomic import read_json, write_text
from moregin.pipeline.job import job
from moregin.report.combined import FORMATS, combined_table
from moregin.report.results import load_results

with job(snakemake):
    experiments = load_results(snakemake.params.headings, snakemake.input.summaries)
    tests = read_json(snakemake.input.tests)
    for form in FORMATS:
        for path, results in zip(snakemake.output[form], experiments, strict=True):
            write_text(path, combined_table(results, tests, form))
