from moregin.files.output import write_spreadsheet
from moregin.files.store import load_candidates, load_dataset
from moregin.pipeline.job import job
from moregin.report.parity import HEADER, NOTE, parity_rows
from moregin.report.sheets import Sheet, write_latex, write_markdown
from moregin.targets import targets_of

with job(snakemake):
    rows = []
    for case in snakemake.params.cases:
        dataset, _ = load_dataset(case["split"])
        elliot, *builtin = (load_candidates(path)[0] for path in (case["elliot"], *case["builtin"]))
        checks = parity_rows(
            dataset, targets_of(dataset, **case["targets"]), elliot, builtin, case["k"]
        )
        rows += [[case["title"], case["model"], *check] for check in checks]
    sheets = [Sheet("The built-in engine beside Elliot", NOTE, HEADER, rows, text_columns=3)]
    markdown, spreadsheet, latex = snakemake.output
    write_markdown(markdown, sheets)
    write_spreadsheet(spreadsheet, HEADER, rows)
    write_latex(latex, sheets)
