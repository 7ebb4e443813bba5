from moregin.files.atomic import write_json
from moregin.files.output import write_spreadsheet
from moregin.pipeline.job import job
from moregin.report.per_user import TEST_COLUMNS, as_rows, paired_tests
from moregin.report.results import load_results

with job(snakemake):
    experiments = load_results(snakemake.params.headings, snakemake.input.summaries)
    tests = [test for results in experiments for test in paired_tests(results)]
    write_spreadsheet(
        snakemake.output.csv, TEST_COLUMNS, as_rows([test for test in tests if test["in_table"]])
    )
    write_json(snakemake.output.json, tests)
