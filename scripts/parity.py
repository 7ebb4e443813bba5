from moregin.elliot.parity import HEADER, NOTE, parity_rows
from moregin.files.store import load_candidates
from moregin.pipeline.job import job
from moregin.pipeline.measuring import measurer
from moregin.report.text_tables import TextTable, write_all_formats

with job(snakemake):
    rows = []
    for case in snakemake.params.cases:
        elliot, *builtin = (load_candidates(path)[0] for path in (case["elliot"], *case["builtin"]))
        how = case["k"], case["seeded"], measurer(case), snakemake.params.accuracy
        about = f"{case['title']}, {case['protocol']} protocol", case["model"]
        rows += [[*about, *row] for row in parity_rows(elliot, builtin, *how)]
    table = TextTable("The built-in engine beside Elliot", NOTE, HEADER, rows, text_columns=3)
    write_all_formats(snakemake.output, [table], HEADER, rows)
