# How Snakemake was started. Its manual does not list these attributes of `workflow`, so they are
# read only here and never changed, and pyproject.toml admits only the versions that have run this.

from pathlib import Path

ROOT = Path(str(workflow.current_basedir)).parents[1]
IS_MAIN_PROCESS = workflow.is_main_process  # A cluster job reads the Snakefile again.
CONFIG_FILES = workflow.config_settings.configfiles
COMMAND_LINE_CONFIG = workflow.config_settings.config


def asked_targets():
    return workflow.dag_settings.targets or ["all"]


def is_forcing():
    return bool(workflow.dag_settings.forcerun or workflow.dag_settings.forcetargets)


def is_touching():
    return workflow.touch


def uses_conda():
    return "conda" in str(workflow.deployment_settings.deployment_method).lower()
