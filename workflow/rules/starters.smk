# On one Linux machine, the many short jobs are forked from processes that have imported their
# libraries. Other systems' libraries may not survive a fork, and a cluster starts its jobs itself.

from snakemake.script import PythonScript

from moregin.pipeline import starters

SHORT_RULES = ("split", "describe", "rerank", "sweep_weights", "evaluate")


def execute_script(script, path, edit=False, usual=PythonScript.execute_script):
    elsewhere = script.conda_env or script.container_img or script.env_modules or script.shadow_dir
    if script.rulename not in SHORT_RULES or script.threads > 1 or elsewhere:
        return usual(script, path, edit=edit)
    starters.run_script(path, str(script.resources.tmpdir))


if workflow.is_main_process and sys.platform == "linux":
    PythonScript.execute_script = execute_script
