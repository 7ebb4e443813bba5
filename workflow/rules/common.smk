import os
import sys
from contextlib import contextmanager
from pathlib import Path

from snakemake.exceptions import WorkflowError

ROOT = Path(workflow.basedir)
if (ROOT / "src").is_dir():
    # In a checkout, the code beside the Snakefile is what runs, whatever is installed.
    sys.path.insert(0, str(ROOT / "src"))
    os.environ["PYTHONPATH"] = os.pathsep.join(
        filter(None, [sys.path[0], os.environ.get("PYTHONPATH")])
    )

from moregin.elliot.checkout import check_checkout
from moregin.errors import InputError
from moregin.pipeline.fingerprints import code_digest, file_stamps
from moregin.pipeline.locks import clear_stale_lock
from moregin.pipeline.plan import DOWNLOADS, OUTSIDE, plan_of
from moregin.pipeline.seals import check_all_sizes

NAME = r"[A-Za-z0-9][A-Za-z0-9_.\-]*"


wildcard_constraints:
    dataset=NAME,
    study=NAME + r"(/sensitivity/\w+)?",
    engine="builtin|elliot|" + OUTSIDE,
    model=NAME,
    fit=r"seed\d+|unseeded|trial-[0-9a-f]+",
    seed=r"\d+",
    reranker=r"\w+",


@contextmanager
def plain_errors():
    """Snakemake prints its own kind of error without a traceback."""
    try:
        yield
    except InputError as error:
        raise WorkflowError(str(error)) from None


def check_elliot():
    with_conda = "conda" in str(workflow.deployment_settings.deployment_method).lower()
    with plain_errors():
        check_checkout(plan.elliot, with_conda)
        plan.refuse_textbook_variants()


with plain_errors():
    config_files = [ROOT / "config.yaml", *workflow.config_settings.configfiles]
    plan = plan_of(config, config_files, ROOT / "workflow/schemas/config.schema.yaml")
    if workflow.is_main_process:
        clear_stale_lock()
        check_all_sizes()
        if "elliot" in plan.engines:
            check_elliot()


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
