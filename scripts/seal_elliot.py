"""Moves the outputs of run_elliot.py into place and seals them, which that cannot."""

import argparse
import json
import shutil
import sys
from pathlib import Path

from moregin.core.errors import InputError
from moregin.files.atomic import read_json, replacing
from moregin.pipeline.machine import processor
from moregin.pipeline.seals import Recipe

parser = argparse.ArgumentParser()
parser.add_argument("folder", type=Path)
parser.add_argument("fingerprint")
for name in ("wildcards", "inputs", "outputs"):
    parser.add_argument(f"--{name}", nargs="+")
given = parser.parse_args()

wildcards = dict(zip(("experiment", "model", "fit"), given.wildcards, strict=True))
try:
    with Recipe(given.fingerprint, wildcards, given.inputs, given.outputs).sealing({}) as job:
        usage = read_json(given.folder / "usage.json")
        job |= {"rule": "run_elliot", "name": " ".join(["run_elliot", *given.wildcards])}
        job |= {key: usage[key] for key in ("wall_s", "cpu_s", "peak_mb")}
        job["processor"] = usage["processor"] = processor()
        (given.folder / "usage.json").write_text(json.dumps(usage))
        for output in map(Path, given.outputs):
            with replacing(output) as partial:
                (given.folder / output.name).replace(partial)
except InputError as error:
    sys.exit(f"moregin: error: {error}")
shutil.rmtree(given.folder)
