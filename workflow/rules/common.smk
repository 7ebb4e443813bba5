import os
import sys
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(workflow.basedir)
if (ROOT / "src").is_dir():
    # In a checkout, the code beside the Snakefile is what runs, whatever is installed.
    sys.path.insert(0, str(ROOT / "src"))
    paths = filter(None, [sys.path[0], os.environ.get("PYTHONPATH")])
    os.environ.update(PYTHONPATH=os.pathsep.join(paths))

from moregin.elliot.checkout import check_checkout
from moregin.errors import InputError
from moregin.pipeline.fingerprints import code_digest, file_stamps
from moregin.pipeline.plan import plan_of
from moregin.pipeline.seals import check_all_sizes
from moregin.pipeline.state import clear_stale_lock, records_marker
from moregin.report.names import TABLE_FILES, figure_names

NAME = r"[A-Za-z0-9][A-Za-z0-9_.\-]*"


wildcard_constraints:
    dataset=NAME,
    study=f"{NAME}(/sensitivity/[a-z0-9_]+)?",
    engine="builtin|elliot|external",
    model=NAME,
    fit=r"seed\d+|unseeded|trial-[0-9a-f]+",
    seed=r"\d+",
    reranker=r"\w+",


@contextmanager
def plain_errors():
    """Snakemake would add a traceback to any exception."""
    try:
        yield
    except InputError as error:
        sys.exit(f"moregin: error: {error}")


def check_elliot():
    with_conda = "conda" in str(workflow.deployment_settings.deployment_method).lower()
    with plain_errors():
        check_checkout(plan.elliot, with_conda)
        plan.refuse_textbook_variants()


with plain_errors():
    config_files = [ROOT / "config.yaml", *workflow.config_settings.configfiles]
    schema = ROOT / "workflow/schemas/config.schema.yaml"
    plan = plan_of(config, config_files, workflow.config_settings.config, schema)
    if workflow.is_main_process:
        clear_stale_lock()
        check_all_sizes()
        if "elliot" in plan.engines:
            check_elliot()


RECORDS = records_marker()
DATASETS = [study.name for study in plan.datasets]
READINGS = [each for study in plan.datasets for each in (study, *study.other_readings().values())]
FIGURES = figure_names(plan.rerankers)


def code(script):
    """As a parameter, this reruns a rule when the code behind its script changes."""
    return code_digest(ROOT / "scripts" / f"{script}.py")


def stamps(paths):
    """As a parameter, this reruns a rule when one of the user's own files changes."""
    return file_stamps(path for path in paths if not plan.makes(path))


def grows(base, per_input_mb=0):
    """A resource that follows the size of the input, and doubles with each retry."""
    return lambda wildcards, input, attempt: int(
        (base + per_input_mb * input.size_mb) * 2 ** (attempt - 1)
    )


def setting(name):
    return lambda wildcards: getattr(plan[wildcards.get("study") or wildcards.dataset], name)


def split_of(wildcards):
    return plan.split(wildcards.study, wildcards.get("fit") or "")


def candidates_of(wildcards):
    return plan.candidates(wildcards.study, wildcards.engine, wildcards.model, wildcards.seed)


def training_of(wildcards):
    return plan.training(wildcards.study, wildcards.model, wildcards.fit)


def grid_of(engine):
    return lambda wildcards: plan.choice(wildcards.study, engine, wildcards.model, wildcards.fit)


def in_seed_folders(name, studies=plan.datasets, seeds=plan.seeds):
    return [f"{folder}/{name}" for folder in plan.seed_folders(studies, seeds)]


def default_sweeps(studies):
    return plan.sweeps(studies) if "Joint" in plan.rerankers else []


def continent_comparisons():
    compared = [study.name for study in plan.datasets if plan.table_to_compare_with(study)]
    return expand(rules.compare_continents.output, dataset=compared)


def parity_inputs(wildcards):
    check_elliot()
    cases = plan.parity_cases()
    return {
        "splits": sorted({case["split"] for case in cases}),
        "candidates": [path for case in cases for path in (case["elliot"], *case["builtin"])],
    }


def where_the_results_are():
    """Of the targets that this run was asked for."""
    places = {
        "all": (
            "Tables:  results/tables/table{1,2,3}.{md,csv,tex}, and the other metrics beside them\n"
            "Numbers: results/metrics.csv\n"
            "Report:  results/report.html"
        ),
        "sweep": "results/tables/trade_off.csv",
        "splits": "results/DATASET/data/{train,test,items}.tsv",
        "sensitivity": "results/tables/sensitivity.{md,csv,tex}",
        "parity": "results/tables/parity.{md,csv,tex}",
    }
    asked = workflow.dag_settings.targets or ["all"]
    lines = [places[target] for target in asked if target in places]
    return "\n".join([f"\nDone, in {Path.cwd()}", *lines])
