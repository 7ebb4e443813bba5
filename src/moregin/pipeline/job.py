"""What a job does around its work: it logs, seals its outputs, and explains its failure."""

import gc
import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from moregin.core import progress
from moregin.core.errors import user_message
from moregin.core.notes import Collector, Notes
from moregin.pipeline import job_logs, machine, seals, usage

log = logging.getLogger("moregin")


@contextmanager
def job(snakemake: Any) -> Iterator[Notes]:
    """Surround a script's work, and give it the warnings logged so far, to store with its result."""
    gc.set_threshold(1_000_000)  # collecting while numba loads and compiles is wasted time
    # A worker process that a user's code spawns would otherwise run the whole script again.
    vars(sys.modules["__main__"]).pop("__file__", None)
    started, warnings = time.monotonic(), Collector()
    name = " ".join([snakemake.rule, *snakemake.wildcards])
    console = logging.StreamHandler()
    console.setFormatter(logging.Formatter(f"[{name}] {job_logs.FORMAT}"))
    log.setLevel(logging.INFO)
    progress.log.setLevel(logging.INFO)
    log.handlers = [console]
    logging.raiseExceptions = False  # a full disk must not bury its own message
    try:
        file = logging.FileHandler(snakemake.log[0], "w", encoding="utf-8")
        file.setFormatter(logging.Formatter(job_logs.FORMAT))
        log.addHandler(file)
        logging.captureWarnings(True)  # Those of a user's code or a library are logged too.
        logging.getLogger("py.warnings").handlers = [console, file]
        if os.environ.get(job_logs.BRIEF_VARIABLE):
            console.addFilter(logging.Filter(progress.log.name))  # The rest is shown from its log.
            # The log may be unable to hold the cause, as when the disk is full.
            file.handleError = console.emit  # type: ignore[method-assign]
        with _sealing(snakemake) as description:
            log.addHandler(warnings)  # What was set aside is no note on the result.
            yield warnings.notes
            description |= {"rule": snakemake.rule, "name": name, **usage.of_job(started)}
            description["processor"] = machine.processor()
        gc.freeze()  # and so is collecting on the way out
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        if cause := user_message(error):
            log.error(cause)
        else:
            log.exception("this is a fault of moregin, not of your input")
        sys.exit(1)


def _sealing(snakemake: Any) -> AbstractContextManager[dict[str, Any]]:
    if not (fingerprint := snakemake.params.get("fingerprint")):
        return nullcontext({})  # A download has its pinned checksum in place of a seal.
    inputs = [str(path) for path in snakemake.input if path != snakemake.input.now]
    wildcards, outputs = dict(snakemake.wildcards.items()), list(map(str, snakemake.output))
    return seals.Recipe(str(fingerprint), wildcards, inputs, outputs).sealing(fingerprint.files)
