from pathlib import Path

from moregin.files.atomic import read_json, write_text
from moregin.paper.cells import with_printed_cells
from moregin.pipeline.job import job
from moregin.report.combined import results_table
from moregin.report.methods import settings_table, usage_table
from moregin.report.results import load_results

with job(snakemake):
    params, folder = snakemake.params, Path(snakemake.output.md[-1]).parent
    experiments = list(
        map(with_printed_cells, load_results(params.headings, snakemake.input.summaries))
    )
    tests = read_json(snakemake.input.tests)
    jobs = [timed | read_json(timed["path"]) for timed in params.timed_jobs]
    tables = {
        f"combined/{results.name}": results_table([results], tests) for results in experiments
    }
    tables["side_by_side"] = results_table(experiments, tests)
    tables["settings"] = settings_table(experiments, params.options)
    tables["time_and_memory"] = usage_table(experiments, jobs)
    for name, table in tables.items():
        for ending, text in table.texts(name.replace("/", ":")).items():
            write_text(folder / f"{name}{ending}", text)
