# Snakemake judges a result by the times of its inputs. The input function `sealed` lets content
# decide, by the seals in results/.seals/. docs/architecture.md has the reasons.

import socket
import time
from functools import cache
from types import SimpleNamespace

from filelock import FileLock, Timeout

from moregin.pipeline import fingerprints, runs
from moregin.pipeline.seals import Recipe, read_seal

# Every job has this folder as an input. It is newer than any result, and `ancient` unless the
# job's seal is outdated. A folder, since Snakemake would compare a file's content.
NOW = Path(".snakemake/moregin/now")
LOCK = FileLock(NOW.with_name("lock"), timeout=0)
INPUTS_BY_RULE = {}

with plain_errors():
    if IS_MAIN_PROCESS:
        runs.name_run()
        NOW.mkdir(parents=True, exist_ok=True)
        NOW.touch()
    else:
        runs.require_latest_run()
        # The lock on compiled code may hold on one node only, so each node keeps its own.
        compiled = Path(os.environ.get("NUMBA_CACHE_DIR") or NOW.with_name("compiled")).absolute()
        if compiled.name != (node := socket.gethostname()):
            os.environ["NUMBA_CACHE_DIR"] = str(compiled / node)


envvars:
    runs.RUN_VARIABLE,


onstart:
    # Unlike Snakemake's lock, this one ends with its process, so a kill needs no --unlock.
    try:
        LOCK.acquire()
    except Timeout:
        sys.exit(f"moregin: error: another run is working in {Path.cwd()}; wait for it to end")


def fingerprint(rule, components=lambda wildcards: (), script=None):
    """Make the parameter that digests a rule's other parameters, its script and its components."""

    def digest(wildcards):
        params = list(getattr(rules, rule).params)
        assert digest in params, f"a rule other than {rule} has its fingerprint"
        return fingerprints.job_fingerprint(
            [filled_in(value, wildcards) for value in params if value is not digest],
            ROOT / "scripts" / f"{script or rule}.py",
            [instance.use for instance in components(wildcards)],
        )

    return digest


def sealed(rule, **inputs):
    """Make a rule's input function. Each input is a path, a list of them, or a function."""
    assert rule not in INPUTS_BY_RULE, f"two rules are sealed as {rule}"
    INPUTS_BY_RULE[rule] = inputs

    def flagged_inputs(wildcards):
        files, recipe = plan_job(rule, tuple(wildcards.items()))
        if not IS_MAIN_PROCESS:
            return {**files, "now": str(NOW)}
        if not recipe.is_sealed():
            prepare_rerun(recipe)
            return {**files, "now": str(NOW)}
        # An ancient input would not pass on a rerun of the job before, so only a current one may be.
        made = min(map(os.path.getmtime, filter(os.path.exists, recipe.outputs)), default=0)
        touched = {
            path
            for path in filter(os.path.exists, recipe.inputs)
            if os.path.getmtime(path) > made and is_current(path)
        }

        def flagged(path):
            return ancient(path) if path in touched else path

        return {
            name: flagged(paths) if isinstance(paths, str) else list(map(flagged, paths))
            for name, paths in files.items()
        } | {"now": ancient(str(NOW))}

    return unpack(flagged_inputs)


def filled_in(value, wildcards):
    return value(wildcards) if callable(value) else value


@cache
def plan_job(rule, wildcard_items):
    """Return a job's inputs by name, and its recipe."""
    values, files, inputs = dict(wildcard_items), {}, []
    wildcards, declared = SimpleNamespace(**values), getattr(rules, rule)
    for name, given in INPUTS_BY_RULE[rule].items():
        if callable(given):
            files[name] = given(wildcards)
        elif isinstance(given, str):
            files[name] = str(given).format(**values)
        else:
            files[name] = list(map(str, given))
        inputs += [files[name]] if isinstance(files[name], str) else files[name]
    outputs = [str(pattern).format(**values) for pattern in declared.output]
    if not Path(outputs[0]).is_relative_to(runs.RESULTS):
        sys.exit("moregin: error: its rules take no `prefix`; choose the folder with --directory")
    return files, Recipe(declared.params.fingerprint(wildcards), values, inputs, outputs)


@cache
def is_current(path):
    """Tell whether this run will leave an input as it is."""
    if not Path(path).is_relative_to(runs.RESULTS):
        return True
    if is_forcing() or not (seal := read_seal(path)):
        return False
    for rule in INPUTS_BY_RULE:
        # Most rules have other wildcards, or do not know this dataset or model.
        with suppress(KeyError):
            patterns = getattr(rules, rule).output
            if path in (str(pattern).format(**seal.wildcards) for pattern in patterns):
                _, recipe = plan_job(rule, tuple(seal.wildcards.items()))
                # Two rules may share a pattern, as a training and a grid's trial do.
                if recipe.is_sealed():
                    return all(map(is_current, recipe.inputs))
    return False


def prepare_rerun(recipe):
    # Snakemake would run the job, and then fail it for an output that is older than its input.
    for path in filter(os.path.exists, recipe.inputs):
        if (
            not Path(path).is_relative_to(runs.RESULTS)
            and os.path.getmtime(path) > time.time() + 60
        ):
            sys.exit(
                f"moregin: error: {path}: its date lies in the future; `touch` it and run again"
            )
    if is_touching():
        recipe.accept_outputs()
    # A clock that runs ahead, or that ticks slowly, must not let an outdated result stay.
    for path in filter(os.path.exists, recipe.outputs):
        if os.path.getmtime(path) >= (now := NOW.stat().st_mtime):
            os.utime(path, (now - 2, now - 2))
