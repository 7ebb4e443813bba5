from moregin.files.output import write_spreadsheet
from moregin.pipeline.job import job
from moregin.report.results import load_results
from moregin.report.sensitivity import COLUMNS, sensitivity
from moregin.report.sheets import write_latex, write_markdown

with job(snakemake):
    sheets, rows = sensitivity(load_results(snakemake.params.headings, snakemake.input))
    markdown, spreadsheet, latex = snakemake.output
    write_markdown(markdown, sheets)
    write_spreadsheet(spreadsheet, COLUMNS, rows)
    write_latex(latex, sheets)
