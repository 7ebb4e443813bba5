# The plan that the config gives, and the functions that rules of several stages share.

import os
import re
import sys
from contextlib import contextmanager, suppress
from dataclasses import asdict

if (ROOT / "src").is_dir():
    # In a checkout, the code beside the Snakefile is what runs, whatever is installed.
    sys.path.insert(0, str(ROOT / "src"))
    folders = filter(None, [sys.path[0], os.environ.get("PYTHONPATH")])
    os.environ.update(PYTHONPATH=os.pathsep.join(folders))

from moregin.components import builtin
from moregin.config.data_checks import check_against_data, with_curves_needs
from moregin.config.model import NAME_PATTERN
from moregin.config.plan import load_plan
from moregin.core.errors import user_message
from moregin.elliot.checkout import check_checkout
from moregin.pipeline.headings import build_heading, figure_files, setting_options, table_files
from moregin.pipeline.paths import VALIDATION, Paths


@contextmanager
def plain_errors():
    """Stop with the cause alone, where Snakemake would add its own traceback."""
    try:
        yield
    except Exception as error:
        if not (cause := user_message(error)):
            raise
        sys.exit(f"moregin: error: {cause}")


def check_elliot():
    with plain_errors():
        check_checkout(plan.elliot, uses_conda())
        plan.refuse_what_elliot_lacks()


def one_of(names):
    """Make a wildcard's pattern that matches just these names, or nothing if there are none."""
    return "|".join(map(re.escape, names)) or "(?!)"


with plain_errors():
    plan = load_plan(ROOT / "config.yaml", config, CONFIG_FILES, COMMAND_LINE_CONFIG)
    if IS_MAIN_PROCESS:
        if "elliot" in plan.engines:
            check_elliot()
        check_against_data(plan.datasets, CONFIG_FILES, COMMAND_LINE_CONFIG)
        for note in plan.unused:
            print(f"moregin: note: {note}", file=sys.stderr)

paths = Paths(plan)
DATASETS = [dataset.name for dataset in plan.datasets]
# The claims are not judged on a replay, unless nothing else is run.
JUDGED = [dataset.name for dataset in plan.datasets if not dataset.replay] or DATASETS
SEED_FOLDER = "results/{experiment}/{engine}/{model}/seed{seed}"
SEED_LOGS = "logs/{experiment}/{engine}/{model}/seed{seed}"


wildcard_constraints:
    dataset=one_of(DATASETS),
    experiment=one_of(paths.experiments),
    engine="builtin|elliot|external",
    model=NAME_PATTERN,
    fit=r"seed\d+|unseeded|validation|trial-[0-9a-f]+",
    seed=r"\d+",
    reranker=NAME_PATTERN,


def grows(base, per_input_mb=0):
    """Make a resource that follows the size of the input, and doubles with each retry."""

    def amount(wildcards, input, attempt):
        return int((base + per_input_mb * input_mb(wildcards, input)) * 2 ** (attempt - 1))

    return amount


def input_mb(wildcards, inputs):
    """A job group reserves resources before its inputs are made, so the dataset's files stand in."""
    found = [Path(path) for path in inputs if path != str(NOW) and os.path.exists(path)]
    if not found and wildcards.keys() & {"experiment", "dataset"}:
        found = map(Path, filter(os.path.exists, experiment(wildcards).inputs.files.values()))
    files = {file for path in found for file in (path.rglob("*") if path.is_dir() else [path])}
    return sum(file.stat().st_size for file in files) / 2**20


def experiment(wildcards):
    return paths.experiments[getattr(wildcards, "experiment", None) or wildcards.dataset]


def setting(name):
    return lambda wildcards: getattr(experiment(wildcards), name)


def specs(instances):
    return lambda wildcards: [instance.spec for instance in instances(wildcards)]


def headings(experiments):
    return list(map(build_heading, experiments))


def split_file(wildcards):
    return paths.split(wildcards.experiment, getattr(wildcards, "fit", ""))


def candidates_file(wildcards):
    return paths.candidates(wildcards.experiment, wildcards.engine, wildcards.model, wildcards.seed)


def in_seed_folders(name, experiments=plan.datasets, n_seeds=None):
    return [f"{folder}/{name}" for folder in paths.seed_folders(experiments, n_seeds)]
