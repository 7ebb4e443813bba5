# Snakemake judges a file by its time, and only on the way to the targets. Here every result is
# judged by its seal; see docs/architecture.md.

import time
from functools import cache

from snakemake.exceptions import WorkflowError
from snakemake.io import Mtime

from moregin.pipeline import runs, seals
from moregin.pipeline.review import Recipe, Review

with plain_errors():
    if workflow.is_main_process:
        runs.name_run()
    else:
        # Stop a cluster job of an earlier run before Snakemake removes the outputs for it.
        runs.require_latest_run()


envvars:
    runs.RUN_VARIABLE,


@cache
def recipe_of(path):
    """Return the recipe of a result, or None if no rule makes it under this config."""
    for maker in workflow.rules:
        if any(output.match(path) for output in maker.output):
            wildcards = maker.get_wildcards(path)
            try:
                inputs, outputs = (
                    maker.expand_input(wildcards)[0],
                    maker.expand_output(wildcards)[0],
                )
                params = maker.expand_params(wildcards, inputs, outputs, None)[0]
            except (WorkflowError, SystemExit):  # The config lacks its dataset, model or engine.
                continue
            return Recipe(seals.fingerprint(maker.name, params), list(map(str, inputs)))


def build_dag_by_seals(build_dag=workflow._build_dag):
    """Build the DAG with a job for each result that is not current, and take those results away."""
    if not workflow.is_main_process:
        return build_dag()
    # Commands such as --report and --summary have no executor.
    changes_files = workflow.executor_plugin and not workflow.dryrun and not workflow.touch
    with plain_errors():
        if changes_files:
            runs.claim_folder()
            runs.end_earlier_runs()
        review = Review(recipe_of, paths.named_files())
        if changes_files:
            review.bring_back()
    workflow.dag.forcefiles.update(review.outdated, review.edited, review.unsealed)
    # With one time for all, a file that was only touched or copied reruns nothing.
    workflow.iocache.mtime.update(dict.fromkeys(review.checked, Mtime(local=time.time())))
    build_dag()
    remade = {str(path) for job in workflow.dag.needrun_jobs() for path in job.output}
    with plain_errors():
        tell(review.take_away(remade) if changes_files else review.forecast(remade))
    workflow.iocache.deactivate()  # It would remember files that have gone.


def review_again():
    """Take away what the run itself has outdated, as a forced job does to other targets."""
    if runs.is_latest_run():
        with plain_errors():
            tell(Review(recipe_of, paths.named_files()).take_away())


def delete_output(only_temp=False, dryrun=False, delete=workflow.delete_output):
    """Set a user's edits aside before `--delete-all-output` could remove them."""
    if not dryrun:
        with plain_errors():
            runs.claim_folder()
            tell(Review(recipe_of, paths.named_files()).take_away())
    delete(only_temp=only_temp, dryrun=dryrun)


def create_report(*arguments, create=workflow.create_report, **options):
    """Refuse to put results that are not current into Snakemake's own report."""
    with plain_errors():
        Review(recipe_of, paths.named_files()).require_current()
    create(*arguments, **options)


workflow.delete_output, workflow.create_report = delete_output, create_report

# Snakemake has no handler for this moment: `onstart` is too late, and is skipped if no job is due.
workflow._build_dag = build_dag_by_seals
