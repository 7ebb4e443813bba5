# On one Linux machine, the many short jobs are forked from processes that have imported their
# libraries. Other systems' libraries may not survive a fork, and a cluster starts its jobs itself.

from snakemake.script import PythonScript

from moregin.pipeline import starters

# These may run a user's model, whose libraries should start afresh.
LONG_RULES = ("train", "train_by_epoch")


def execute_script(script, path, edit=False, usual=PythonScript.execute_script):
    elsewhere = script.conda_env or script.container_img or script.env_modules or script.shadow_dir
    if script.rulename in LONG_RULES or script.threads > 1 or elsewhere:
        return usual(script, path, edit=edit)
    starters.run_script(path, str(script.resources.tmpdir))


if workflow.is_main_process and sys.platform == "linux":
    PythonScript.execute_script = execute_script
