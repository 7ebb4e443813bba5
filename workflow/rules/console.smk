# What a run prints. `moregin run` asks for the brief console, and plain Snakemake keeps its own.

from snakemake.logging import logger

from moregin.pipeline.console import BriefConsole, say
from moregin.pipeline.job_logs import BRIEF_VARIABLE


def execute_and_sum_up(*arguments, execute=workflow.execute, **options):
    """Commands such as --dag and --report never come here."""
    chosen = workflow.output_settings
    if not workflow.is_main_process or chosen.dryrun:
        return execute(*arguments, **options)
    consoles = [one for one in logger.handlers if one.name == "DefaultStreamHandler"]
    # Whoever gives one of Snakemake's options for its output gets that output.
    flags = ("verbose", "quiet", "printshellcmds", "debug_dag", "show_failed_logs")
    if any(getattr(chosen, flag) for flag in flags) or not consoles:
        os.environ[BRIEF_VARIABLE] = ""
    if os.environ.get(BRIEF_VARIABLE):
        consoles[0].addFilter(BriefConsole())
    execute(*arguments, **options)
    if not workflow.remote_execution_settings.immediate_submit:
        say("\n".join([*headline(), where_the_results_are()]))


def headline():
    """Return the first dataset's table, if the run was asked for it and its files are there."""
    dataset = plan[JUDGED[0]]
    asked = "all" in (workflow.dag_settings.targets or ["all"])
    summaries, tests = in_seed_folders("evaluation.json", [dataset]), rules.paired_tests.output.json
    if not (asked and all(map(os.path.exists, [*summaries, tests, *rules.combined_tables.output]))):
        return []
    from moregin.files.atomic import read_json
    from moregin.report.combined import Combined
    from moregin.report.results import load_results

    (results,) = load_results(headings([dataset]), summaries)
    table = Combined(results, read_json(tests))
    return ["", table.headline(), f"In full: results/tables/combined/{dataset.name}.{{md,csv,tex}}"]


# `onsuccess` is skipped if no job is due.
workflow.execute = execute_and_sum_up
