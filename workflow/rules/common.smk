import gc
import os
import re
import sys
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

ROOT = Path(str(workflow.current_basedir)).parents[1]
if (ROOT / "src").is_dir():
    # In a checkout, the code beside the Snakefile is what runs, whatever is installed.
    sys.path.insert(0, str(ROOT / "src"))
    folders = filter(None, [sys.path[0], os.environ.get("PYTHONPATH")])
    os.environ.update(PYTHONPATH=os.pathsep.join(folders))

from moregin.components import builtin
from moregin.elliot.checkout import check_checkout
from moregin.errors import InputError, users_traceback
from moregin.pipeline import fingerprints
from moregin.pipeline.config import NAME_PATTERN
from moregin.pipeline.data_checks import check_against_data
from moregin.pipeline.headings import figure_files, heading_of, table_files
from moregin.pipeline.paths import VALIDATION, Paths
from moregin.pipeline.plan import plan_of

gc.freeze()  # Otherwise each collection goes through all that has been imported.


wildcard_constraints:
    dataset=NAME_PATTERN,
    experiment=f"{NAME_PATTERN}(/sensitivity/[a-z0-9_]+)?",
    engine="builtin|elliot|external",
    model=NAME_PATTERN,
    fit=r"seed\d+|unseeded|validation|trial-[0-9a-f]+",
    seed=r"\d+",
    reranker=NAME_PATTERN,


@contextmanager
def plain_errors():
    """Stop with the cause alone, where Snakemake would add its own traceback."""
    try:
        yield
    except Exception as error:
        own = users_traceback(error)
        if not own and not isinstance(error, InputError | OSError):
            raise
        sys.exit(f"moregin: error: {own or error}")


def tell(notes):
    for note in notes:
        print(f"moregin: note: {note}", file=sys.stderr)


def check_elliot():
    with_conda = "conda" in str(workflow.deployment_settings.deployment_method).lower()
    with plain_errors():
        check_checkout(plan.elliot, with_conda)
        plan.refuse_what_elliot_lacks()


with plain_errors():
    given = workflow.config_settings
    plan = plan_of(ROOT / "config.yaml", config, given.configfiles, given.config)
    if workflow.is_main_process:
        if "elliot" in plan.engines:
            check_elliot()
        tell([*plan.notes, *plan.unused])


paths = Paths(plan)
DATASETS = [dataset.name for dataset in plan.datasets]
TABLES, FIGURES = table_files(*plan.datasets), figure_files(plan.datasets[0])
# The claims are not judged on a replay, unless nothing else is run.
JUDGED = [dataset.name for dataset in plan.datasets if not dataset.replay] or DATASETS
VARIANTS = [experiment for experiment in plan.variants if experiment.dataset in JUDGED]


def code(script, components=lambda wildcards: ()):
    """As a parameter, this reruns a rule when the code of its script or its components changes."""
    return lambda wildcards: fingerprints.combined(
        fingerprints.script_digest(ROOT / "scripts" / f"{script}.py"),
        *(fingerprints.component_digest(instance.use) for instance in components(wildcards)),
    )


def grows(base, per_input_mb=0):
    """Make a resource that follows the size of the input, and doubles with each retry."""

    def amount(wildcards, input, attempt):
        size_mb = sum(map(size_of, existing_sources(input))) / 2**20 if per_input_mb else 0
        return int((base + per_input_mb * size_mb) * 2 ** (attempt - 1))

    return amount


def existing_sources(files):
    """Replace each file that is not made yet with those that it is made from.

    A job group reserves its resources before its first job has made the inputs of the others.
    """
    found, seen, pending = [], set(), list(map(str, files))
    while pending:
        if (file := pending.pop()) in seen:
            continue
        seen.add(file)
        if os.path.exists(file):
            found.append(Path(file))
        elif recipe := recipe_of(file):
            pending += recipe.inputs
    return found


def size_of(path):
    return sum(file.stat().st_size for file in (path.rglob("*") if path.is_dir() else [path]))


def experiment_of(wildcards):
    return plan[wildcards.get("experiment") or wildcards.dataset]


def setting(name):
    return lambda wildcards: getattr(experiment_of(wildcards), name)


def headings(experiments):
    return [heading_of(experiment) for experiment in experiments]


def model_of(wildcards):
    return experiment_of(wildcards).models[wildcards.model][0]


def standard_metrics(wildcards):
    return [plan.datasets[0].metrics[name] for name in builtin.STANDARD_METRICS]


def joined_of(wildcards):
    return f"results/{experiment_of(wildcards).dataset}/data/joined.npz"


def given_part(part):
    """Name a part of the split if the dataset brings it as a file."""
    return lambda wildcards: part if part in experiment_of(wildcards).inputs.files else None


def split_of(wildcards):
    return paths.split(wildcards.experiment, wildcards.get("fit") or "")


def candidates_of(wildcards):
    return paths.candidates(wildcards.experiment, wildcards.engine, wildcards.model, wildcards.seed)


def training_of(wildcards):
    return paths.training(wildcards.experiment, wildcards.model, wildcards.fit)


def grid_of(engine):
    return lambda wildcards: paths.grid_choice(
        wildcards.experiment, engine, wildcards.model, wildcards.fit
    )


def in_seed_folders(name, experiments=plan.datasets, seeds=plan.seeds):
    return [f"{folder}/{name}" for folder in paths.seed_folders(experiments, seeds)]


def lists_of(wildcards, ending):
    """List one kind of file for each re-ranker that has lists for a model."""
    folder = (
        f"results/{wildcards.experiment}/{wildcards.engine}/{wildcards.model}/seed{wildcards.seed}"
    )
    return [f"{folder}/{name}{ending}" for name in rerankers_of(wildcards)]


def rerankers_of(wildcards):
    return experiment_of(wildcards).rerankers_of(wildcards.model)


def table_to_compare_with(wildcards):
    keys = experiment_of(wildcards).keys
    return keys.table(keys.compare_with)


def continent_comparisons():
    compared = [
        dataset.name
        for dataset in plan.datasets
        if getattr(dataset.keys, "continents", None) == "omdb" and dataset.keys.compare_with
    ]
    return expand(rules.compare_continents.output, dataset=compared)


def case_inputs(cases, *keys):
    """List the distinct files that the cases name under these keys."""
    named = (case[key] for case in cases for key in keys)
    return sorted({path for own in named for path in ([own] if isinstance(own, str) else own)})


def parity_inputs(wildcards):
    check_elliot()
    return case_inputs(paths.parity_cases(), "split", "elliot", "builtin")


def epochs_inputs(wildcards):
    with plain_errors():
        if not paths.epoch_cases():
            raise InputError("epochs: none of the config's `models` is trained in epochs")
    return case_inputs(paths.epoch_cases(), "split", "lists")


def where_the_results_are():
    """Say where the targets that this run was asked for have written."""
    places = {
        "all": (
            "Tables:  results/tables/table{1,2,3}.{md,csv,tex}, and the other metrics beside them\n"
            "Numbers: results/metrics.csv\n"
            "Report:  results/report.html"
        ),
        "sweep": "results/tables/trade_off.csv",
        "splits": "results/DATASET/data/{train,test,items}.tsv",
        "trec": "results/DATASET/ENGINE/MODEL/seedN/RERANKER.trec",
        "sensitivity": "results/tables/sensitivity.{md,csv,tex}",
        "epochs": "results/tables/epochs.{md,csv,tex}",
        "parity": "results/tables/parity.{md,csv,tex}",
    }
    asked = workflow.dag_settings.targets or ["all"]
    lines = [places[target] for target in asked if target in places]
    titles = [f"Dataset: {dataset.title}" for dataset in plan.datasets]
    return "\n".join([f"\nDone, in {Path.cwd()}", *titles, *plan.notes, *lines])
